"""The tables and their words, their revisions, and copying and verifying what they hold."""
