"""A vote in which each annotator counts as much as they have proved reliable."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from consensus.classes import NO_DATA, NO_DEBRIS, Mask
from consensus.reliability import Reliability


def weighted(masks: Mask, annotators: Sequence[int], reliability: Reliability) -> Mask:
    """The median of the belief about each pixel, kept between the lowest and the highest answer.

    Before anything is learned, three annotators get their majority:

    >>> masks = np.uint8([[[0, 0], [1, 255]], [[0, 1], [2, 255]], [[2, 2], [2, 255]]])
    >>> weighted(masks, (1, 2, 3), Reliability()).tolist()
    [[0, 1], [2, 255]]
    """
    lowest = masks.min(axis=0)
    highest = masks.max(axis=0, where=masks != NO_DATA, initial=NO_DEBRIS)
    undecided = lowest < highest
    evidence = np.log(reliability.class_shares)[:, None].repeat(np.count_nonzero(undecided), axis=1)
    for annotator, answers in zip(annotators, masks[:, undecided], strict=True):
        answered = answers != NO_DATA
        evidence[:, answered] += np.log(reliability.of(annotator))[:, answers[answered]]
    median = (softmax(evidence, axis=0).cumsum(axis=0) < 0.5).sum(axis=0)
    merged: Mask = lowest.copy()
    merged[undecided] = np.clip(median, lowest[undecided], highest[undecided])
    return merged
