"""Measure how often Askew's verdicts are wrong, on models and data whose truth is known."""
