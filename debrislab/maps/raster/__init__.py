"""From imagery and a function that scores pictures to blocks of classes and debris.tif (docs/mapping.md)."""
