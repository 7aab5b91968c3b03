"""The ordinal majority."""

import numpy as np

from consensus.classes import HIGH, LOW, NO_DATA, Mask, is_debris


def lower_median(masks: Mask) -> Mask:
    """The highest class that more than half of the annotators reach. A tie goes to the lower class.

    >>> lower_median(np.uint8([[[0, 0], [1, 255]], [[0, 1], [2, 255]], [[2, 2], [2, 255]]])).tolist()
    [[0, 1], [2, 255]]
    >>> lower_median(np.uint8([[[0, 1]], [[2, 2]]])).tolist()
    [[0, 1]]
    """
    count = (masks != NO_DATA).sum(axis=0, dtype=np.int32)
    most_see_debris = 2 * is_debris(masks).sum(axis=0, dtype=np.int32) > count
    most_see_high = 2 * (masks == HIGH).sum(axis=0, dtype=np.int32) > count
    return np.select([count == 0, most_see_high, most_see_debris], [NO_DATA, HIGH, LOW]).astype(np.uint8)
