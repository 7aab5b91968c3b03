"""Work that runs in its own process. Pages start it but never import it."""
