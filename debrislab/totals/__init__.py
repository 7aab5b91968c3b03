"""Totals that rest on people's labels of a random sample (docs/totals.md)."""
