"""Correction for multiple tests, verdicts, changes between runs, and the release gate."""
