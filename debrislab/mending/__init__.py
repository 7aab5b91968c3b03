"""Mending an ingest: renaming, dating, changing a split, and removing (docs/mending.md)."""
