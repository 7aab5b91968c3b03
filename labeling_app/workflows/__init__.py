"""Use cases, shared by the pages and the commands. None loads torch."""
