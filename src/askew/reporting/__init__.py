"""Findings as JSON, HTML and terminal text. Nothing here knows a study by name."""
