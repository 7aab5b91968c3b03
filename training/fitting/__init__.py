"""Training a decoder."""
