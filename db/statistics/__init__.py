"""What the overview and the People page count."""
