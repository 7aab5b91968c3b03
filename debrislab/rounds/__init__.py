"""Choosing tiles, retraining, and pre-labeling."""
