"""The runner and the store. This is the only package that calls a model or writes a run."""
