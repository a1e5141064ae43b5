"""The one reader for every file that a user brings, and the one writer."""
