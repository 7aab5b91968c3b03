"""Long work, with its progress and outcome in the database. It can run in a process of its own."""
