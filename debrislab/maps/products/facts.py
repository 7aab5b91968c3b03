"""What a map's files say that its pixels can't."""

import datetime
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Self

from consensus.classes import Mask
from consensus.estimates import Estimate
from consensus.volumes import Depths
from debrislab.maps.raster.blocks import Block
from imagery.ingest import Location
from training.model_card import Assessment


class Ground(IntEnum):
    """Whose answer a pixel of an event's map is, and whether the check sample speaks for it."""

    MODELLED = 0
    LABELLED = 1
    NOT_INGESTED = 2
    """Modelled too. It would have been in a tile, but for a stopped ingest or a --bbox."""


@dataclass(frozen=True)
class ModelScores:
    """Pooled over all pixels of the tiles scored. None where those tiles give a score no meaning."""

    split: str
    """`test`, `val` or `cross-validation`."""
    tiles: int
    dice_debris: float | None
    dice_low: float | None
    dice_high: float | None
    false_alarm_rate: float | None
    intervals: Mapping[str, Sequence[float] | None] = field(default_factory=dict)
    """Each score's 95% interval: None where too few places bear on it, and absent for an older model."""

    @classmethod
    def of(cls, split: str, found: Assessment) -> Self:
        figures = found.scores.model_dump(exclude={"paper_per_image_dice"})
        intervals = {name: spread for name, spread in found.intervals.items() if name in figures}
        return cls(split, found.tiles, **figures, intervals=intervals)


@dataclass(frozen=True)
class MapFacts:
    title: str
    model: str
    scores: ModelScores | None = None
    sources: Sequence[str] = ()
    """File names. A report is passed around, so they hold no folder and no URL's query."""
    failures: Sequence[str] = ()
    """One sentence for each file that is not in the map, from `without_folders`."""
    notes: Sequence[str] = ()
    """Sentences for whoever relies on the map."""
    dates: Sequence[datetime.date] = ()
    """Of the imagery, as far as they are known, in order."""
    labelled_m2: float = 0.0
    """Ground where people's labels replace the model's."""
    ground: Callable[[Block], Mask] | None = None
    """The `Ground` of each of a block's pixels."""
    estimate: Estimate | None = None
    """From a check sample, rounded."""
    estimate_lacks: str | None = None
    """What a sample that has been drawn is still missing."""
    strips_m2: float = 0.0
    """Along the imagery's edge, in cells that it covers too little of to make tiles."""
    not_ingested_m2: float = 0.0
    depths: Depths = field(default_factory=dict)
    counts_as_debris: str | None = None
    """In a project's own words, where it is known."""


def without_folders(messages: Sequence[str], given: Sequence[Location]) -> list[str]:
    """With nothing of where the `given` files, folders and URLs lie.

    >>> without_folders([f"{Path('home/ann/flight/a.tif')} is cut short."], [Path("home/ann/flight/a.tif")])
    ['a.tif is cut short.']
    """
    folders = {f"{str(url).rpartition('/')[0]}/" for url in given if not isinstance(url, Path)}
    for path in given:
        if isinstance(path, Path):
            folders |= {f"{path.parent}{os.sep}", f"{path.absolute().parent}{os.sep}"}
    any_folder = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![^\s'`(])(?:{any_folder})")
    return [pattern.sub("", message) for message in messages]
