"""Copying between arrays that cover different ground."""

from typing import Any

from numpy.typing import NDArray


def paste(piece: NDArray[Any], target: NDArray[Any], x: int, y: int) -> None:
    """Puts the first pixel of `piece` at column `x` and row `y`. What falls outside `target` is dropped."""
    inside = piece[max(0, -y) : max(0, target.shape[0] - y), max(0, -x) : max(0, target.shape[1] - x)]
    target[max(0, y) :, max(0, x) :][: inside.shape[0], : inside.shape[1]] = inside
