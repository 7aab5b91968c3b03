"""A tile's masks, boiled down to how often each combination of answers occurs.

Agreement and learned reliability need no more than this, and it is a few dozen numbers a tile.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from consensus.classes import NO_DATA, Mask


@dataclass(frozen=True, eq=False)
class Overlap:
    annotators: tuple[int, ...]
    patterns: Mask
    """(annotators, patterns) of classes."""
    counts: NDArray[np.int64]
    """How many pixels show each pattern."""


def overlap_of(masks: Mask, annotators: tuple[int, ...]) -> Overlap:
    """Pixels that are no-data for anyone are left out.

    >>> overlap = overlap_of(np.uint8([[[0, 1, 1, 255]], [[0, 2, 2, 0]]]), (7, 9))
    >>> overlap.patterns.T.tolist(), overlap.counts.tolist()
    ([[0, 0], [1, 2]], [1, 2])
    """
    flat = masks.reshape(len(masks), -1)
    valid, marked = (flat != NO_DATA).all(axis=0), flat.any(axis=0)
    # Most pixels are blank for everyone, so only the others are sorted: as one string of bytes each.
    answers = np.ascontiguousarray(flat[:, valid & marked].T).view(f"V{len(masks)}").ravel()
    patterns, counts = np.unique(answers, return_counts=True)
    blank = np.zeros((1, len(masks)), np.uint8)
    return Overlap(
        annotators,
        np.concatenate([blank, patterns.view(np.uint8).reshape(-1, len(masks))]).T,
        np.concatenate([[np.count_nonzero(~marked)], counts]).astype(np.int64),
    )
