"""Correction and verdicts over a whole audit."""
