"""A trained model's answers for pictures of any size."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load
from torch import Tensor
from torch.nn import functional

from consensus.classes import Mask, with_no_data
from consensus.errors import DebrislabError
from imagery.images import Picture
from training.backbones.interface import Decoder, load_backbone
from training.encoding import CachedEncoder, Source, in_batches
from training.model_card import DECODER_FILE, read_card
from training.weights import find_weights


class Segmenter:
    """An encoder and a decoder. Answers come in the pictures' order, and few pictures are read ahead."""

    def __init__(self, encoder: CachedEncoder, decoder: Decoder) -> None:
        self.encoder = encoder
        self.decoder = decoder.to(encoder.backbone.device).eval()

    def probabilities(self, pictures: Iterable[Picture]) -> Iterator[NDArray[np.float32]]:
        """(3, height, width), summing to 1 over the classes. Meaningless where a picture has no data."""
        for _, logits in self._logits(pictures):
            yield logits.softmax(0).cpu().numpy()

    def masks(self, pictures: Iterable[Picture]) -> Iterator[Mask]:
        for picture, logits in self._logits(pictures):
            # On a CPU, max is many times faster than argmax along the first axis.
            yield with_no_data(logits.max(0).indices.byte().cpu().numpy(), picture.valid)

    def _logits(self, pictures: Iterable[Picture]) -> Iterator[tuple[Picture, Tensor]]:
        for batch in in_batches(pictures):
            features = self.encoder.features([Source.of(picture) for picture in batch])
            with torch.no_grad():
                answers = self.decoder(features.to(self.encoder.backbone.device))
            for picture, logits in zip(batch, answers, strict=True):
                size = picture.valid.shape
                yield picture, functional.interpolate(logits[None], size, mode="bilinear", antialias=True)[0]


class Predictor(Segmenter):
    """The model in a model folder."""

    def __init__(self, model_folder: Path, cache_dir: Path | None = None) -> None:
        self.card = read_card(model_folder)
        base = self.card.base_weights
        backbone = load_backbone(base.kind, find_weights(base, model_folder), self.card.settings)
        decoder = backbone.new_decoder()
        path = model_folder / DECODER_FILE
        try:
            decoder.load_state_dict(load(path.read_bytes()))
        except (OSError, SafetensorError, RuntimeError) as error:
            raise DebrislabError(
                f"{path} is missing, damaged or from another model. Copy the model again, or retrain."
            ) from error
        super().__init__(CachedEncoder(backbone, base.fingerprint, cache_dir), decoder)
