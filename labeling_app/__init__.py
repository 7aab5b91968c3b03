"""What people touch: the command line, the server, its pages and the editor."""
