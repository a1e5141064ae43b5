"""Read the pages, run their commands and compare the results."""
