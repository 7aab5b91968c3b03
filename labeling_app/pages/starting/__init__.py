"""The overview's parts for a first hour: the way to a checked total, the weights, and the demo."""
