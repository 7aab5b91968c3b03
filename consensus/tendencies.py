"""Each annotator against the consensus of the others."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.special import bdtrc

from consensus.classes import HIGH, LOW
from consensus.overlap import Overlap

NOTABLE_BIAS = 0.15
SIGNIFICANCE = 0.01


class Leaning(StrEnum):
    OVER = "over-labels"
    UNDER = "under-labels"


@dataclass
class Tendency:
    """Pixel counts, pooled over tiles.

    The others' consensus is what more than half of them say. Where they split evenly, as two people
    do whenever they differ, the pixel is left out: else one careless painter would taint their peers.
    """

    tiles: int = 0
    shared: int = 0
    extra: int = 0
    missed: int = 0
    others_low: int = 0
    low_called_high: int = 0
    others_high: int = 0
    high_called_low: int = 0
    tiles_over: int = 0
    tiles_under: int = 0

    @property
    def dice(self) -> float | None:
        return _share(2 * self.shared, 2 * self.shared + self.extra + self.missed)

    @property
    def extra_share(self) -> float | None:
        """Of what this person marked, what the others did not."""
        return _share(self.extra, self.shared + self.extra)

    @property
    def missed_share(self) -> float | None:
        """Of what the others marked, what this person did not."""
        return _share(self.missed, self.shared + self.missed)

    @property
    def low_as_high_share(self) -> float | None:
        return _share(self.low_called_high, self.others_low)

    @property
    def high_as_low_share(self) -> float | None:
        return _share(self.high_called_low, self.others_high)

    @property
    def leaning(self) -> Leaning | None:
        """Named only if it is large, and also steady from tile to tile by a sign test."""
        bias = (self.extra_share or 0) - (self.missed_share or 0)
        if abs(bias) <= NOTABLE_BIAS:
            return None
        leaning, agreeing = (Leaning.OVER, self.tiles_over) if bias > 0 else (Leaning.UNDER, self.tiles_under)
        chance = bdtrc(agreeing - 1, self.tiles_over + self.tiles_under, 0.5)  # A sign test.
        return leaning if chance < SIGNIFICANCE else None


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def tendencies(overlaps: Iterable[Overlap]) -> dict[int, Tendency]:
    found: dict[int, Tendency] = defaultdict(Tendency)
    for overlap in overlaps:
        if len(overlap.annotators) < 2:
            continue
        half = (len(overlap.annotators) - 1) / 2
        # Row by row: one annotator's answers, and how many of the others gave the same kind.
        marks, low, high = overlap.patterns > 0, overlap.patterns == LOW, overlap.patterns == HIGH
        others_mark, others_low, others_high = (said.sum(axis=0) - said for said in (marks, low, high))
        pixels = {
            "shared": marks & (others_mark > half),
            "extra": marks & (others_mark < half),
            "missed": ~marks & (others_mark > half),
            "others_low": marks & (others_low > half),
            "low_called_high": high & (others_low > half),
            "others_high": marks & (others_high > half),
            "high_called_low": low & (others_high > half),
        }
        amounts = (np.stack(list(pixels.values())) @ overlap.counts).T.tolist()
        for annotator, of_annotator in zip(overlap.annotators, amounts, strict=True):
            _add_tile(found[annotator], dict(zip(pixels, of_annotator, strict=True)))
    return dict(found)


def _add_tile(tendency: Tendency, pixels: dict[str, int]) -> None:
    for name, amount in pixels.items():
        setattr(tendency, name, getattr(tendency, name) + amount)
    tendency.tiles += 1
    tendency.tiles_over += pixels["extra"] > pixels["missed"]
    tendency.tiles_under += pixels["extra"] < pixels["missed"]
