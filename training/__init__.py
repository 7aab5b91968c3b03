"""Backbones, the feature cache, fine-tuning, evaluation and prediction."""
