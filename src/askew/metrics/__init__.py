"""Metrics turn a table of answers into estimates, each with its interval and its sentence."""
