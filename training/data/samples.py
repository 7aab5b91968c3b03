"""A dataset's tiles as training takes them: summarised once, then drawn from the cache."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.utils.data import Dataset

from consensus.classes import NO_DATA, Mask
from consensus.scores import ANY_DEBRIS
from imagery.dataset import DatasetTile
from imagery.images import Picture, picture_hash
from imagery.progress import Progress
from training.data.encoding import CachedEncoder, Source, in_batches, turned
from training.settings import TrainingSettings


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


def draw_views(samples: Sequence[Sample], count: int, settings: TrainingSettings) -> list[View]:
    """Everything a run trains on, in order. It depends on the seed alone, so any step can be replayed.

    Positives make up `positive_share` of every stretch, and no view repeats before its kind is used up.
    """
    random = np.random.default_rng(settings.seed)
    views = [(sample, view) for sample in samples for view in range(settings.views or 1)]
    positives = [view for view in views if view[0].densities]
    negatives = [view for view in views if not view[0].densities]
    share = settings.positive_share if negatives else 1.0
    takes_positive = np.diff(np.ceil(np.arange(count + 1) * share)) > 0
    decks: dict[bool, list[View]] = {True: [], False: []}
    drawn = []
    for positive in takes_positive.tolist():
        if not decks[positive]:
            kind = positives if positive else negatives
            decks[positive] = [kind[index] for index in random.permutation(len(kind))]
        drawn.append(decks[positive].pop())
    return drawn


def encode_views(views: Sequence[View], encoder: CachedEncoder, progress: Progress) -> None:
    """Fills the cache ahead of training, in batches and with progress."""
    sources = {(sample.picture_hash, view): sample.source(view) for sample, view in views}
    done = 0
    progress("Encoding tiles", done, len(sources))
    for batch in in_batches(sources.values()):
        encoder.features(batch)
        done += len(batch)
        progress("Encoding tiles", done, len(sources))


class CachedViews(Dataset[tuple[Tensor, Tensor]]):
    """Each view's features, and its mask at the decoder's size."""

    def __init__(self, views: Sequence[View], encoder: CachedEncoder, mask_size: int) -> None:
        self.views, self.encoder, self.mask_size = views, encoder, mask_size

    def __len__(self) -> int:
        return len(self.views)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        sample, view = self.views[index]
        return self.encoder.features([sample.source(view)])[0], torch.from_numpy(
            turned(self._mask(sample), view)
        )

    def _mask(self, sample: Sample) -> Mask:
        key = f"mask {sample.mask_hash} {self.mask_size}"
        mask = self.encoder.cache.get(key)
        if mask is None:
            whole = Image.fromarray(sample.tile.read()[1])
            mask = np.array(whole.resize((self.mask_size, self.mask_size), Image.Resampling.NEAREST))
            self.encoder.cache.put(key, mask)
        return mask
