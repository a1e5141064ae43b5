"""`askew fix`: fit each remedy on one half of a study, and verify it on the other."""
