"""Events, their tiles, and the rounds that tiles are drawn into."""
