"""The only code that calls a model or writes a run."""
