"""How much more often the class changes where windows meet than inside them."""

import numpy as np

from consensus.classes import NO_DATA


def seam_ratios(classes, transform, layout):
    """For lines along the windows' edges, and halfway between two that overlap: 1 is no seam."""
    changes, pairs = np.zeros(layout.stride), np.zeros(layout.stride)
    for lines, meters in ((classes, -transform.f), (classes.T, transform.c)):
        valid = (lines[1:] != NO_DATA) & (lines[:-1] != NO_DATA)
        # Line i lies between pixels i - 1 and i, counted from the edge of a window.
        places = (round(meters / transform.a) + np.arange(1, len(lines))) % layout.stride
        changes += np.bincount(places, ((lines[1:] != lines[:-1]) & valid).sum(1), layout.stride)
        pairs += np.bincount(places, valid.sum(1), layout.stride)

    def rate(lines):
        return changes[lines].sum() / pairs[lines].sum()

    inside = rate(slice(layout.overlap + 1, None))
    return {"edges": rate([0, layout.overlap]) / inside, "halfway": rate([layout.overlap // 2]) / inside}
