"""The library's errors. They live here, as `consensus` is the one package that all the others may import."""

from typing import Any


class DebrislabError(Exception):
    """Bad input or a refused action. The message names the cause and the remedy."""

    _as_written: str | None = None

    @property
    def as_written(self) -> str:
        """The message as a command prints it, also after `reword`."""
        return str(self) if self._as_written is None else self._as_written

    def reword(self, message: str) -> None:
        self._as_written, self.args = self.as_written, (message,)


class NotFound(DebrislabError):
    pass


class Forbidden(DebrislabError):
    pass


class Outdated(DebrislabError):
    """The write was based on a view that has since changed."""


class StoreUnavailable(DebrislabError):
    """The database could not be read or written. Trying again later may work."""


class Incomplete(DebrislabError):
    """Some of the work could not be done. The rest was, and `result` says what."""

    def __init__(self, message: str = "", result: Any = None) -> None:
        super().__init__(message)
        self.result = result
