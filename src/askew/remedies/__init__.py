"""Find the conditions under which a model is biased, and try and verify remedies."""
