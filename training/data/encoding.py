"""Pictures to encoder features and prompt embeddings, each computed once and then read from the cache."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from torch.nn import functional

from consensus.classes import Pixels
from imagery.images import Picture, picture_hash
from training.backbones.interface import Backbone
from training.data.cache import ArrayCache

BATCH_SIZE = 8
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
        self.encoded, self.seconds = 0, 0.0
        """How many pictures have gone through the backbone, and how long they took."""

    def features(self, sources: Sequence[Source]) -> Tensor:
        """(tiles, blocks, tokens, width), on the CPU, and rounded as the cache rounds them."""
        return self._encode(sources).half().float()

    def prompt_embeddings(self, sources: Sequence[Source], *, are_tiles: bool) -> Tensor:
        """A prompt that is a tile as it stands goes on from the tile's features; no other's are stored."""
        features = self.features(sources) if are_tiles else Encoder.features(self, sources)
        return self.backbone.compute.in_parts(self.backbone.embed_prompts, features)

    def images(self, sources: Sequence[Source]) -> Tensor:
        return self.normalised(map(_pixels, sources))

    def normalised(self, images: Iterable[Pixels]) -> Tensor:
        """The encoder's input. A tile that isn't square is stretched, as its logits are stretched back."""
        settings = self.backbone.settings
        shares = torch.stack([self._resized(image) for image in images]) / 255
        mean, spread = torch.tensor([settings.pixel_mean, settings.pixel_std])[..., None, None].unbind()
        return (shares - mean) / spread

    def _resized(self, image: Pixels) -> Tensor:
        size = (self.backbone.input_size,) * 2
        if self.backbone.settings.resize == "bilinear":  # Pillow always antialiases.
            bands = torch.from_numpy(image.astype(np.float32)).permute(2, 0, 1)
            return functional.interpolate(bands[None], size, mode="bilinear")[0].contiguous()
        resized = np.array(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))
        return torch.from_numpy(resized).permute(2, 0, 1).contiguous()

    def _encode(self, sources: Sequence[Source]) -> Tensor:
        began = time.monotonic()
        features = self.backbone.compute.in_parts(self.backbone.encode, self.images(sources))
        self.encoded, self.seconds = self.encoded + len(sources), self.seconds + time.monotonic() - began
        return features


class CachedEncoder(Encoder):
    """`fingerprint` is the base weights'. Trained blocks and each precision have entries of their own."""

    def __init__(self, backbone: Backbone, fingerprint: str, cache_dir: Path | None) -> None:
        super().__init__(backbone)
        settings = backbone.settings
        self.cache = ArrayCache(cache_dir, int(settings.cache_gb * 10**9))
        weights = (fingerprint, backbone.trained_hash, backbone.compute.precision, backbone.blocks)
        inputs = (backbone.input_size, settings.resize, settings.pixel_mean, settings.pixel_std)
        self._identity = repr((ENCODING_VERSION, weights, inputs))

    def key(self, source: Source, what: str = "blocks") -> str:
        return f"{self._identity} {what} {source.content_hash} {source.view}"

    def features(self, sources: Sequence[Source]) -> Tensor:
        return self._through_cache("blocks", self._encode, sources)

    def prompt_embeddings(self, sources: Sequence[Source], *, are_tiles: bool) -> Tensor:
        return self._through_cache("prompt", partial(super().prompt_embeddings, are_tiles=are_tiles), sources)

    def _through_cache(
        self, what: str, compute: Callable[[Sequence[Source]], Tensor], sources: Sequence[Source]
    ) -> Tensor:
        keys = [self.key(source, what) for source in sources]
        wanted = dict(zip(keys, sources, strict=True))
        found = {key: array for key in wanted if (array := self.cache.get(key)) is not None}
        for missing in in_batches([key for key in wanted if key not in found]):
            computed = compute([wanted[key] for key in missing])
            # Fresh results are rounded too, so that no answer depends on what was cached.
            for key, array in zip(missing, computed.half().numpy(), strict=True):
                self.cache.put(key, array)
                found[key] = array
        return torch.from_numpy(np.stack([found[key] for key in keys])).float()


def _pixels(source: Source) -> Pixels:
    picture = source.read()
    return turned(picture.pixels * picture.valid[..., None], source.view)
