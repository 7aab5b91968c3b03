"""Splits go by ground: which new tiles train and which check, and what must stay out of the test set."""
