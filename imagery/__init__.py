"""Pixels on disk and on the ground: reading, tiling, mask files and the dataset folder."""
