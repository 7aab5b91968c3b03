"""Merging masks, and what a lead decides about them."""
