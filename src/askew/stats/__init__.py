"""Arrays in, estimates out. Nothing here knows of models or studies."""
