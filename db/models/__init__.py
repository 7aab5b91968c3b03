"""The project's models, and what they say of its tiles."""
