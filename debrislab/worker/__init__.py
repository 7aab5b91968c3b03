"""A served project's background worker: one process that does small chores, which nobody has to ask for."""
