"""Refusals that a server tells apart."""

from consensus.errors import DebrislabError


class NotFound(DebrislabError):
    pass


class Outdated(DebrislabError):
    """The write was based on a view that has since changed."""


class Forbidden(DebrislabError):
    pass
