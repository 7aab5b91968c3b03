"""The error that every package raises for a fault its user can mend."""


class DebrislabError(Exception):
    """Shown to the user as it is, without a traceback: the message names the cause and the remedy."""
