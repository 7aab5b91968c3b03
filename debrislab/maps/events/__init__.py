"""Maps of a project's events, for the Map page and its job (docs/map-files.md)."""
