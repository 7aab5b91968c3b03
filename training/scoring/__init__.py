"""A trained model's answers, and how good they are."""
