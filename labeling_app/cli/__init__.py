"""The debrislab command."""
