"""Mending an ingest: what flights hold, and taking tiles out of a project."""
