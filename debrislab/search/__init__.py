"""Searching a whole survey: an index of how every tile looks, and what is found with it."""
