"""What changed between two flights' maps (docs/change.md)."""
