"""Pictures to encoder features and prompt embeddings, each computed once and then read from the cache."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from consensus.classes import Pixels
from imagery.images import Picture, picture_hash
from training.backbones.interface import Backbone
from training.data.cache import ArrayCache

BATCH_SIZE = 8
CPU_BATCH_SIZE = 4
"""Larger batches spend longer on fetching fresh memory than they save."""
ENCODING_VERSION = 3
"""Part of every cache key. Raise it when the same picture and settings come to give other features."""

Item = TypeVar("Item")


@dataclass(frozen=True)
class Source:
    """A picture that need not be read if its features are cached."""

    content_hash: str
    read: Callable[[], Picture]
    view: int = 0

    @classmethod
    def of(cls, picture: Picture) -> "Source":
        return cls(picture_hash(picture), lambda: picture)


def in_batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, BATCH_SIZE)):
        yield batch


def turned(raster: NDArray[np.uint8], view: int) -> NDArray[np.uint8]:
    """One of a raster's eight flips and rotations: 0 is itself, 2 a half turn; odd ones are transposed."""
    rows, columns = ((1, 1), (-1, -1), (1, -1), (-1, 1))[view // 2]
    flipped = raster[::rows, ::columns]
    return np.ascontiguousarray(flipped.swapaxes(0, 1) if view % 2 else flipped)


class Encoder:
    def __init__(self, backbone: Backbone) -> None:
        self.backbone = backbone

    def features(self, sources: Sequence[Source]) -> Tensor:
        """(tiles, blocks, tokens, width), on the CPU, and rounded as the cache rounds them."""
        return self._encode(sources).half().cpu().float()

    def normalised(self, images: Iterable[Pixels]) -> Tensor:
        """The encoder's input. A tile that isn't square is stretched, as its logits are stretched back."""
        size, settings = self.backbone.input_size, self.backbone.settings
        resized = [Image.fromarray(image).resize((size, size), Image.Resampling.BICUBIC) for image in images]
        shares = torch.from_numpy(np.stack([np.asarray(image) for image in resized])) / 255
        standard = (shares - torch.tensor(settings.pixel_mean)) / torch.tensor(settings.pixel_std)
        return standard.permute(0, 3, 1, 2).contiguous().to(self.backbone.device)

    def _encode(self, sources: Sequence[Source]) -> Tensor:
        images = self.normalised(map(_pixels, sources))
        parts = images.split(CPU_BATCH_SIZE) if images.is_cpu else [images]
        return torch.cat([self.backbone.encode(part) for part in parts])


class CachedEncoder(Encoder):
    def __init__(self, backbone: Backbone, fingerprint: str, cache_dir: Path | None) -> None:
        super().__init__(backbone)
        settings = backbone.settings
        self.cache = ArrayCache(cache_dir, int(settings.cache_gb * 10**9))
        self._identity = repr(
            (ENCODING_VERSION, fingerprint, backbone.input_size, settings.pixel_mean, settings.pixel_std)
        )

    def features(self, sources: Sequence[Source]) -> Tensor:
        return self._through_cache("blocks", self._encode, sources)

    def prompt_embeddings(self, sources: Sequence[Source], *, are_tiles: bool) -> Tensor:
        """A prompt that is a tile as it stands goes on from the tile's features; no other's are stored."""

        def embed(missing: Sequence[Source]) -> Tensor:
            features = self.features(missing) if are_tiles else Encoder.features(self, missing)
            return self.backbone.embed_prompts(features.to(self.backbone.device))

        return self._through_cache("prompt", embed, sources)

    def _through_cache(
        self, what: str, compute: Callable[[Sequence[Source]], Tensor], sources: Sequence[Source]
    ) -> Tensor:
        blocks = self.backbone.blocks
        keys = [f"{self._identity} {what} {blocks} {source.content_hash} {source.view}" for source in sources]
        wanted = dict(zip(keys, sources, strict=True))
        found = {key: array for key in wanted if (array := self.cache.get(key)) is not None}
        for missing in in_batches([key for key in wanted if key not in found]):
            computed = compute([wanted[key] for key in missing])
            # Fresh results are rounded too, so that no answer depends on what was cached.
            for key, array in zip(missing, computed.half().cpu().numpy(), strict=True):
                self.cache.put(key, array)
                found[key] = array
        return torch.from_numpy(np.stack([found[key] for key in keys])).float()


def _pixels(source: Source) -> Pixels:
    picture = source.read()
    return turned(picture.pixels * picture.valid[..., None], source.view)
