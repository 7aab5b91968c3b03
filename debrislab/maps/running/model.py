"""The model of a map. Only loading it imports torch, which a run with nothing left to score never does."""

import hashlib
import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from consensus.errors import DebrislabError
from debrislab.maps.products import ModelScores
from debrislab.maps.raster.blending import Probabilities
from imagery.ingest.tiles import check_tile_meters
from training.model_card import Assessment, ModelCard, read_card

if TYPE_CHECKING:
    from training.compute import Compute

TILE_PIXEL_LIMITS = (256, 512)
"""A map is no finer than its model's input, or than these: the first keeps people's outlines sharp."""


@dataclass(frozen=True)
class MapModel:
    folder: Path
    card: ModelCard
    fingerprint: str
    """Of all that decides the model's answers."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        card = read_card(folder)
        digest = hashlib.sha256()
        for name in card.weight_files:
            if not (folder / name).is_file():
                raise DebrislabError(f"{folder} has no {name}. Copy the model again, or retrain.")
            digest.update((folder / name).read_bytes())
        # As the card has them, so that a setting of a later version doesn't make it another model.
        digest.update(
            f"{card.base_weights.fingerprint} {card.settings.model_dump_json(exclude_unset=True)}".encode()
        )
        return cls(folder.resolve(), card, digest.hexdigest())

    @property
    def most_tile_pixels(self) -> int:
        least, most = TILE_PIXEL_LIMITS
        return min(most, max(least, self.card.settings.input_size or 0))

    @property
    def scores(self) -> ModelScores | None:
        """The best that its card has. A project may have test scores."""
        card = self.card
        if card.cross_validated:
            return ModelScores.of("cross-validation", card.cross_validated)
        if card.val_scores is None or card.dataset is None:
            return None
        on_val = Assessment(
            tiles=card.dataset.val_tiles, scores=card.val_scores, intervals=card.val_intervals
        )
        return ModelScores.of("val", on_val)

    def tile_meters(self, given: float | None) -> float:
        tile_meters = self.card.tile_meters if given is None else given
        if tile_meters is None:
            raise DebrislabError(
                f"{self.folder} does not record how much ground its training tiles showed. "
                "Give the side of one in metres with --tile-meters, such as 50."
            )
        check_tile_meters(tile_meters)
        return tile_meters

    def notes(self, tile_meters: float) -> tuple[str, ...]:
        """For whoever relies on its map."""
        trained = self.card.tile_meters
        if trained is None or math.isclose(trained, tile_meters, rel_tol=0.05):
            return self.card.notes
        return (
            *self.card.notes,
            f"The model was trained on {trained:g} m tiles and run on {tile_meters:g} m tiles. "
            "Its scores do not hold at this scale.",
        )

    def load(self, compute: "Compute") -> Probabilities:
        if self.read(self.folder).fingerprint != self.fingerprint:
            raise DebrislabError(f"{self.folder} is not the model that this run began with. Map again.")
        from training.scoring.predict import Predictor

        return Predictor(self.folder, cached=False, compute=compute).probabilities
