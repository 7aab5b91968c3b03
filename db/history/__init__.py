"""Steps that touch many tiles: foreseeing them, carrying them out, and taking them back."""
