"""The live model: a ridge that the worker refits as tiles are finished, and that pre-labels if it is best."""
