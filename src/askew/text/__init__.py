"""Language-specific code: reading replies, naming groups, and finding topics and tone."""
