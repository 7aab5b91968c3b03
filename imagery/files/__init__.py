"""File plumbing, which knows nothing of imagery."""
