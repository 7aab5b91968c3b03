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
    """(annotators, patterns) of classes. The first pattern is blank for everyone."""
    counts: NDArray[np.int64]
    """How many pixels show each pattern."""


def overlap_of(masks: Mask, annotators: tuple[int, ...]) -> Overlap:
    """Pixels that are no-data for anyone are left out.

    >>> overlap = overlap_of(np.uint8([[[0, 1, 1, 255]], [[0, 2, 2, 0]]]), (7, 9))
    >>> overlap.patterns.T.tolist(), overlap.counts.tolist()
    ([[0, 0], [1, 2]], [1, 2])
    """
    flat = masks.reshape(len(masks), -1)
    marked = flat.any(axis=0)
    answers = flat[:, marked & (flat != NO_DATA).all(axis=0)]
    # Patterns are numbered anew after each annotator, so the numbers stay small and nothing is sorted.
    numbers = np.zeros(answers.shape[1], np.intp)
    for of_annotator in answers:
        numbers = numbers * 3 + of_annotator
        numbers = (np.cumsum(np.bincount(numbers) > 0) - 1)[numbers]
    counts = np.bincount(numbers)
    an_example = np.zeros(len(counts), np.intp)
    an_example[numbers] = np.arange(len(numbers))
    blank = np.zeros((len(masks), 1), np.uint8)
    return Overlap(
        annotators,
        np.concatenate([blank, answers[:, an_example]], axis=1),
        np.concatenate([[np.count_nonzero(~marked)], counts]).astype(np.int64),
    )
