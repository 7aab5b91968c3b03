"""The views of tiles that a run draws, as the tensors that it learns from."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.utils.data import Dataset

from consensus.classes import Mask
from imagery.progress import Progress
from training.data.encoding import CachedEncoder, Encoder, Source, in_batches, turned
from training.data.samples import Sample, View


class ImageViews(Dataset[tuple[Tensor, Tensor]]):
    """Each view as the encoder takes it, and its mask at `mask_size`."""

    def __init__(self, views: Sequence[View], encoder: Encoder, mask_size: int) -> None:
        self.views, self.encoder, self.mask_size = views, encoder, mask_size

    def __len__(self) -> int:
        return len(self.views)

    def __getitems__(self, indexes: Sequence[int]) -> list[tuple[Tensor, Tensor]]:
        views = [self.views[index] for index in indexes]
        inputs = self._inputs([sample.source(view) for sample, view in views])
        masks = (torch.from_numpy(turned(self._mask(sample), view)) for sample, view in views)
        return list(zip(inputs, masks, strict=True))

    def _inputs(self, sources: Sequence[Source]) -> Tensor:
        return self.encoder.images(sources)

    def _mask(self, sample: Sample) -> Mask:
        whole = Image.fromarray(sample.tile.read()[1])
        return np.array(whole.resize((self.mask_size, self.mask_size), Image.Resampling.NEAREST))


class CachedViews(ImageViews):
    """Each view's features in place of its image."""

    encoder: CachedEncoder

    def fill_cache(self, progress: Progress) -> None:
        """Ahead of training. Where not all fit, the most used stay, and the rest are encoded at each use."""
        cache, key = self.encoder.cache, self.encoder.key
        uses = Counter((sample.picture_hash, view) for sample, view in self.views)
        samples = {(sample.picture_hash, view): sample for sample, view in self.views}
        views = [(samples[name], name[1]) for name, _ in uses.most_common()]
        masks = {self._mask_key(sample) for sample, _ in self.views}
        cache.hold([*masks, *(key(sample.source(view)) for sample, view in views)])
        done = 0
        progress("Encoding tiles", done, len(views))
        for batch in in_batches(views):
            sources = [sample.source(view) for sample, view in batch]
            if missing := [source for source in sources if key(source) not in cache]:
                self.encoder.features(missing)
                if key(missing[-1]) not in cache:
                    break
            done += len(batch)
            progress("Encoding tiles", done, len(views))

    def _inputs(self, sources: Sequence[Source]) -> Tensor:
        return self.encoder.features(sources)

    def _mask(self, sample: Sample) -> Mask:
        mask = self.encoder.cache.get(self._mask_key(sample))
        if mask is None:
            mask = super()._mask(sample)
            self.encoder.cache.put(self._mask_key(sample), mask)
        return mask

    def _mask_key(self, sample: Sample) -> str:
        return f"mask {sample.mask_hash} {self.mask_size}"
