"""A project: its folder, settings, status and history."""
