"""Backing a project up, restoring it, and checking it for damage."""
