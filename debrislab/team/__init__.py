"""People: letting them in, and how they work."""
