"""From a dataset folder to the features and targets that a decoder learns from."""
