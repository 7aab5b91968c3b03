"""A trained model's answers for pictures of any size."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from consensus.classes import Mask, with_no_data
from imagery.images import Picture
from training.backbones.interface import Decoder, load_backbone
from training.compute import Compute
from training.data.encoding import CachedEncoder, Encoder, Source, in_batches
from training.looks import looks_of
from training.model_card import read_card
from training.model_folder import read_model

Floats = NDArray[np.float32]


class Segmenter:
    """An encoder and a decoder. Answers come in the pictures' order, and few pictures are read ahead."""

    def __init__(self, encoder: Encoder, decoder: Decoder) -> None:
        self.encoder = encoder
        self.decoder = encoder.backbone.compute.place(decoder).eval()

    def probabilities(self, pictures: Iterable[Picture]) -> Iterator[Floats]:
        """(3, height, width), summing to 1 over the classes. Meaningless where a picture has no data."""
        for _, _, logits in self._answers(pictures):
            yield logits.softmax(0).numpy()

    def embed(self, pictures: Iterable[Picture]) -> Iterator[tuple[Floats, Floats]]:
        """The probabilities, and the picture's looks."""
        for _, features, logits in self._answers(pictures):
            yield logits.softmax(0).numpy(), looks_of(features[None])[0].numpy()

    def masks(self, pictures: Iterable[Picture]) -> Iterator[Mask]:
        for picture, _, logits in self._answers(pictures):
            # On a CPU, max is many times faster than argmax along the first axis.
            yield with_no_data(logits.max(0).indices.byte().numpy(), picture.valid)

    def _answers(self, pictures: Iterable[Picture]) -> Iterator[tuple[Picture, Tensor, Tensor]]:
        """Each picture with its features, and its logits at its own size."""
        for batch in in_batches(pictures):
            features = self.encoder.features([Source.of(picture) for picture in batch])
            answers = self.encoder.backbone.compute.in_parts(self.decoder, features)
            for picture, own, logits in zip(batch, features, answers, strict=True):
                size = picture.valid.shape
                resized = functional.interpolate(logits[None], size, mode="bilinear", antialias=True)
                yield picture, own, resized[0]


class Predictor(Segmenter):
    """The model in a model folder. Pictures that are seen only once need not be `cached`."""

    def __init__(
        self,
        model_folder: Path,
        cache_dir: Path | None = None,
        *,
        cached: bool = True,
        compute: Compute | None = None,
    ) -> None:
        self.card = read_card(model_folder)
        backbone, decoder = read_model(model_folder, compute or Compute.choose())
        fingerprint = self.card.base_weights.fingerprint
        super().__init__(
            CachedEncoder(backbone, fingerprint, cache_dir) if cached else Encoder(backbone), decoder
        )

    def before_fine_tuning(self) -> Segmenter:
        """The base weights' encoder under their decoder, which is random where they have none."""
        encoder, own = self.encoder, self.encoder.backbone
        if own.trained:
            encoder = Encoder(load_backbone(self.card.backbone, own.weights, own.settings, own.compute))
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.card.settings.seed)
            return Segmenter(encoder, encoder.backbone.new_decoder())
