"""Merging masks, without a project."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from consensus.classes import MASK_VALUES, Mask
from consensus.errors import DebrislabError
from consensus.overlap import overlap_of
from consensus.reliability import learn_reliability
from consensus.rules import DEFAULT_RULE, rule_named
from debrislab.api.calling import as_array, public


@public
def merge_masks(masks: Iterable[Any], rule: str = DEFAULT_RULE) -> Mask:
    """The consensus of several people's masks of one tile.

    Each is a (height, width) array of 0 (no debris), 1 (low density), 2 (high density) or 255 (no data).
    `rule` is "ceiling-mean", "majority" or "weighted", which here learns from these masks alone.

    >>> merge_masks([[[0, 1, 2]], [[0, 0, 2]], [[0, 0, 1]]]).tolist()
    [[0, 1, 2]]
    """
    chosen, stack = rule_named(rule), _stacked([as_array(mask, "masks") for mask in masks])
    people = tuple(range(len(stack)))
    return chosen.merge(
        stack, people, learn_reliability([overlap_of(stack, people)] if chosen.learns else [])
    )


def _stacked(masks: list[np.ndarray[Any, Any]]) -> Mask:
    shapes = list(dict.fromkeys(mask.shape for mask in masks))
    if len(shapes) != 1 or len(shapes[0]) != 2:
        found = f"have the shapes {', '.join(map(str, shapes))}" if masks else "are none"
        raise DebrislabError(f"The masks {found}. Give a list of (height, width) arrays of one shape.")
    stack = np.stack(masks)
    if (unknown := np.unique(stack[~np.isin(stack, MASK_VALUES)])).size:
        raise DebrislabError(
            f"The masks hold {', '.join(map(str, unknown[:5]))}, which is no class. Use 0 for no debris, "
            "1 for low density, 2 for high density and 255 for no data."
        )
    return stack.astype(np.uint8)
