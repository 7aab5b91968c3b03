"""Runs of empty frames that are too long to be chance.

People work through a job in order, so what they have not reached is one run at its end. An export joins its
jobs without marking them, so such a run can also lie between drawn frames.
"""

from collections.abc import Collection, Sequence
from itertools import groupby, pairwise
from math import exp, lgamma

SHORTEST_AT_THE_END, CHANCE_AT_THE_END = 5, 0.02
SHORTEST_BETWEEN, CHANCE_BETWEEN = 10, 0.0005
"""Stricter, as every finished export has many runs between its drawn frames."""


def unlikely_runs(drawn: Sequence[bool], known_empty: Collection[int] = ()) -> list[range]:
    """Frames that are `known_empty` cast no doubt on their run. If none is drawn, nothing is likely.

    >>> work = [True, False, True, True] * 5
    >>> unlikely_runs(work + [False] * 3), unlikely_runs(work + [False] * 30 + work + [False] * 9)
    ([], [range(20, 50), range(70, 79)])
    """
    groups = (
        list(frames) for is_drawn, frames in groupby(range(len(drawn)), drawn.__getitem__) if not is_drawn
    )
    runs = [range(frames[0], frames[-1] + 1) for frames in groups]
    if not any(drawn):
        return runs
    doubted = {run: sum(frame not in known_empty for frame in run) for run in runs}
    last = None if drawn[-1] else runs.pop()
    usual = _usual_lengths(sorted(map(len, runs)), sum(drawn))
    unlikely = [run for run in runs if doubted[run] > max(usual, default=0)]
    if last and (length := doubted[last]) >= SHORTEST_AT_THE_END:
        # A drawn part that is shorter than the run is too little to tell a rate by.
        is_most = length >= max(SHORTEST_BETWEEN, last.start + 1)
        if is_most or _chance(length - 1, usual, sum(drawn)) < CHANCE_AT_THE_END:
            unlikely.append(last)
    return unlikely


def _usual_lengths(lengths: list[int], drawn: int) -> list[int]:
    """Up to the first that exceeds the one before it by more than chance would."""
    for count, (shorter, length) in enumerate(pairwise([1, *lengths])):
        if length > shorter and length >= SHORTEST_BETWEEN:
            capped = [min(one, shorter) for one in lengths]
            if _chance(length - shorter, capped, drawn) < CHANCE_BETWEEN:
                return lengths[:count]
    return lengths


def _chance(more: int, lengths: Sequence[int], drawn: int) -> float:
    """That a run goes on for `more` frames, after runs of these lengths among `drawn` frames.

    Clean ground lies together, so this goes by how often a run went on, and not by the share of empty
    frames. That share counts as two frames' evidence, in a beta distribution of the rate.
    """
    share = (sum(lengths) + 1) / (sum(lengths) + drawn + 2)
    went_on, seen = sum(lengths) - len(lengths) + 2 * share, sum(lengths) + 2
    return exp(lgamma(went_on + more) - lgamma(went_on) + lgamma(seen) - lgamma(seen + more))
