"""Which blocks of ground, and which plain images, train a model and which check it."""

import hashlib
from collections.abc import Sequence

import numpy as np

ONE_VAL_IN = 5
TOLERANCE = 0.01
"""Of all tiles. Nearer to a fifth than this, no block is moved."""
MOST_SWAPS = 10_000
GROWTH = 0.25
"""Blocks at the edge fill up when their neighbours are ingested, so their number weighs a little too."""


def leans_to_val(split_key: str) -> bool:
    """True for one key in five. Blocks of ground lie a knight's move apart, so any area has its share.

    >>> ["".join(".V"[leans_to_val(f"32616/{east}/{north}")] for east in range(7)) for north in range(3)]
    ['V....V.', '...V...', '.V....V']
    """
    match split_key.split("/"):
        case [_, east, north]:
            return (int(east) + 2 * int(north)) % ONE_VAL_IN == 0
    return int.from_bytes(hashlib.sha256(split_key.encode()).digest()[:8]) % ONE_VAL_IN == 0


def choose_val(keys: Sequence[str], sizes: Sequence[int], val_so_far: int, all_so_far: int) -> set[str]:
    """Those of some new blocks that bring val nearest to a fifth of all tiles, moving few from their lean.

    >>> choose_val(["1/0/0", "1/1/0", "1/2/0"], [16, 16, 8], 0, 0)
    {'1/2/0'}
    """
    size, is_val = np.array(sizes, float), np.array([leans_to_val(key) for key in keys], bool)
    total = all_so_far + size.sum()
    while abs(excess := val_so_far + size[is_val].sum() - total / ONE_VAL_IN) > TOLERANCE * total:
        leaving, joining = np.flatnonzero(is_val), np.flatnonzero(~is_val)
        # The first row and column stand for moving none, so that a single move beats an equal swap.
        less, more = np.append(0, size[leaving]), np.append(0, size[joining])
        if len(less) * len(more) > MOST_SWAPS:
            less, more = (less, more[:1]) if excess > 0 else (less[:1], more)
        blocks = len(leaving) - np.sign(less)[:, None] + np.sign(more) - len(keys) / ONE_VAL_IN
        left = np.abs(excess - less[:, None] + more) + GROWTH * size.max(initial=0) * np.abs(blocks)
        out, into = np.unravel_index(left.argmin(), left.shape)
        if not (out or into):
            break
        is_val[leaving[out - 1 : out] if out else []] = False
        is_val[joining[into - 1 : into] if into else []] = True
    return {key for key, chosen in zip(keys, is_val, strict=True) if chosen}
