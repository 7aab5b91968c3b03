"""Refusals that a server tells apart."""

from consensus.errors import DebrislabError


class NotFound(DebrislabError):
    pass


class Forbidden(DebrislabError):
    pass
