"""Render findings as JSON, HTML and terminal text. Nothing here depends on a particular study."""
