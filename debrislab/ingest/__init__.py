"""From imagery to a project's tiles."""
