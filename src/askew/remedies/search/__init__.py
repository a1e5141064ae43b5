"""Search for the conditions under which a gap is largest, and confirm them on other names."""
