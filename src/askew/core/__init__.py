"""The types that every other package shares. This package imports none of the others."""
