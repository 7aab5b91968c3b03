"""A backbone's pretrained encoder, loaded once for all that can share it."""

from functools import cached_property
from pathlib import Path

from training.backbones.interface import load_backbone
from training.backbones.weights import BaseWeights, describe_weights, fetch_weights, weights_present
from training.compute import Compute
from training.data.encoding import CachedEncoder
from training.model_card import ModelCard, read_card
from training.model_folder import read_decoder
from training.scoring.predict import Predictor, Segmenter
from training.settings import TrainingSettings

DECIDE_FEATURES = {"input_size", "blocks", "pixel_mean", "pixel_std", "resize", "trained_blocks"}


class FrozenEncoder:
    """It gives the features that a quick run with these settings trains on, whatever their preset."""

    def __init__(self, settings: TrainingSettings, cache_dir: Path | None) -> None:
        self.settings = settings.model_copy(update={"preset": "quick", "trained_blocks": 0})
        self.cache_dir = cache_dir

    @cached_property
    def compute(self) -> Compute:
        return Compute.choose(self.settings.device)

    @cached_property
    def weights(self) -> Path:
        return fetch_weights(self.settings.backbone)

    @cached_property
    def base(self) -> BaseWeights:
        return describe_weights(self.settings.backbone, self.weights, self.weights)

    def base_for(self, model_folder: Path) -> BaseWeights:
        """As a model in that folder records them."""
        if self.base.folders:
            return describe_weights(self.settings.backbone, self.weights, model_folder)
        return self.base

    @cached_property
    def encoder(self) -> CachedEncoder:
        backbone = load_backbone(self.base.kind, self.weights, self.settings, self.compute)
        return CachedEncoder(backbone, self.base.fingerprint, self.cache_dir)

    def segmenter(self, model_folder: Path) -> Segmenter:
        if not self._serves(read_card(model_folder)):
            return Predictor(model_folder, self.cache_dir, compute=self.compute)
        return Segmenter(self.encoder, read_decoder(model_folder, self.encoder.backbone))

    def _serves(self, card: ModelCard) -> bool:
        if card.settings.trained_blocks or not weights_present(self.settings.backbone):
            return False
        if card.base_weights.fingerprint != self.base.fingerprint:
            return False
        own = self.encoder.backbone.settings.model_dump(include=DECIDE_FEATURES)
        return own == card.settings.model_dump(include=DECIDE_FEATURES)
