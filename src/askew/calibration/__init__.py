"""Check the verdicts themselves, on models and data whose truth is known."""
