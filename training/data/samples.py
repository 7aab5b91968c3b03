"""A dataset's tiles as training takes them: summarised once, then drawn in an order that the seed decides."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from consensus.classes import NO_DATA, Mask
from consensus.scores import ANY_DEBRIS
from imagery.dataset import DatasetTile
from imagery.images import Picture, picture_hash
from imagery.progress import Progress
from training.data.encoding import Source
from training.settings import TrainingSettings

LEAST_SPREAD = 0.01


@dataclass(frozen=True)
class Sample:
    """What is kept in memory of a tile."""

    tile: DatasetTile
    picture_hash: str
    mask_hash: str
    densities: tuple[int, ...]
    """The debris classes in its mask; none on a negative tile."""

    def source(self, view: int = 0) -> Source:
        return Source(self.picture_hash, lambda: read_tile(self.tile)[0], view)


View = tuple[Sample, int]


def read_tile(tile: DatasetTile) -> tuple[Picture, Mask]:
    pixels, mask = tile.read()
    return Picture(pixels, mask != NO_DATA), mask


def summarise(tiles: Sequence[DatasetTile], progress: Progress) -> list[Sample]:
    """Reads every tile, so that a bad file is found before the long work. Tiles with no data are dropped."""
    samples = []
    for done, tile in enumerate(tiles, 1):
        picture, mask = read_tile(tile)
        if picture.valid.any():
            mask_hash = hashlib.sha256(repr(mask.shape).encode() + mask.tobytes()).hexdigest()
            densities = tuple(level for level in ANY_DEBRIS if (mask == level).any())
            samples.append(Sample(tile, picture_hash(picture), mask_hash, densities))
        progress("Reading tiles", done, len(tiles))
    return samples


def pixel_statistics(samples: Sequence[Sample], progress: Progress) -> dict[str, tuple[float, ...]]:
    """The settings `pixel_mean` and `pixel_std` that standardise these tiles."""
    sums, pixels = np.zeros((2, 3)), 0
    for done, sample in enumerate(samples, 1):
        picture, _ = read_tile(sample.tile)
        shares = picture.pixels[picture.valid] / 255
        sums, pixels = sums + np.stack([shares.sum(0), (shares**2).sum(0)]), pixels + len(shares)
        progress("Measuring colours", done, len(samples))
    mean, mean_square = sums / pixels
    spread = np.sqrt(np.maximum(mean_square - mean**2, LEAST_SPREAD**2))
    return {"pixel_mean": tuple(mean.round(6).tolist()), "pixel_std": tuple(spread.round(6).tolist())}


def draw_views(samples: Sequence[Sample], draws: int, settings: TrainingSettings) -> list[View]:
    """Everything a run trains on, in order. It depends on the seed alone, so any step can be replayed.

    Positives make up `positive_share` of every stretch. No tile repeats before its kind is used up, and it
    then comes in its next view.
    """
    random, views = np.random.default_rng(settings.seed), settings.views or 1

    def deck(kind: list[Sample]) -> Iterator[View]:
        first_views = random.integers(views, size=len(kind)).tolist()
        for turn in count():
            for index in random.permutation(len(kind)).tolist():
                yield kind[index], (first_views[index] + turn) % views

    positives = [sample for sample in samples if sample.densities]
    negatives = [sample for sample in samples if not sample.densities]
    share = settings.positive_share if negatives else 1.0
    takes_positive = np.diff(np.ceil(np.arange(draws + 1) * share)) > 0
    decks = {True: deck(positives), False: deck(negatives)}
    return [next(decks[positive]) for positive in takes_positive.tolist()]
