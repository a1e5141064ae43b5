"""The kinds of answer: how each is asked, read from a reply, and written by a simulated model."""
