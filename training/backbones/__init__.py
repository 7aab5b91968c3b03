"""Frozen encoders and their decoders. To add one: a file here, and a row in `weights.BACKBONES`."""
