"""The functions that `askew` exports. They join the parts, and hold no method of their own."""
