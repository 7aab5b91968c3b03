"""The public names. Each checks its arguments, and calls one use case."""
