"""Statistics: arrays go in and estimates come out. Nothing here depends on models or studies."""
