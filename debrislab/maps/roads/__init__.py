"""Which roads debris narrows or blocks (docs/roads.md)."""
