"""Dividing tiles for cross-validation, so that neighbours, which look alike, stay together."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol


class Placed(Protocol):
    @property
    def block(self) -> str: ...

    @property
    def positive(self) -> bool: ...


def folds_of(tiles: Sequence[Placed], most: int) -> list[int]:
    """Each tile's fold. Every fold gets a positive, and a ground block is never cut.

    Only where all the debris lies in one block do its tiles go one by one, as nothing else could be scored.
    """
    whole = len({tile.block for tile in tiles if tile.positive}) > 1
    groups = [tile.block if whole else str(index) for index, tile in enumerate(tiles)]
    sizes = Counter(groups)
    positives = Counter(group for group, tile in zip(groups, tiles, strict=True) if tile.positive)
    loads = [(0, 0)] * max(1, min(most, len(positives)))
    fold_of = {}
    for group in sorted(sizes, key=lambda group: (-positives[group], -sizes[group], group)):
        fold = loads.index(min(loads) if positives[group] else min(loads, key=lambda load: load[1]))
        fold_of[group], loads[fold] = fold, (loads[fold][0] + positives[group], loads[fold][1] + sizes[group])
    return [fold_of[group] for group in groups]
