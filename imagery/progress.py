"""How long work reports where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with (step, done, total). It may raise to cancel the work."""


def silent(step: str, done: int, total: int) -> None:
    """The `Progress` of a caller that shows none."""
