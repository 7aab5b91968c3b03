"""The library's results in words, for commands and pages."""
