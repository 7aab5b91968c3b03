"""Eq. 1 of Amini, Liu et al. (arXiv 2504.12542)."""

import numpy as np

from consensus.classes import NO_DATA, Mask


def ceiling_mean(masks: Mask) -> Mask:
    """The mean over annotators, rounded up, in integers. One lone mark therefore survives.

    An annotator's no-data pixel is left out of the mean; where all are no-data, so is the result.

    >>> ceiling_mean(np.uint8([[[0, 0], [1, 255]], [[0, 0], [1, 255]], [[0, 2], [2, 255]]])).tolist()
    [[0, 1], [2, 255]]
    """
    answered = masks != NO_DATA
    count = answered.sum(axis=0, dtype=np.int32)
    total = masks.sum(axis=0, where=answered, dtype=np.int32)
    rounded_up = -(-total // np.maximum(count, 1))
    return np.where(count > 0, rounded_up, NO_DATA).astype(np.uint8)
