"""What the library's error messages are made of, and how each reader gets them."""
