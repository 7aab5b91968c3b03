"""Running one of the project's models over its tiles."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from consensus.classes import NO_DEBRIS, Mask, with_no_data
from db.schema.tables import Model, Tile
from debrislab.jobs.context import JobContext
from imagery.images import Picture
from training.backbones.weights import fetch_base_weights
from training.compute import Compute
from training.model_card import read_card
from training.scoring.predict import Floats, Predictor

SURE = 0.9
"""The chance of debris, or of none, from which a model counts as confident."""


@lru_cache(maxsize=1)
def _loaded(context: JobContext, folder: Path) -> Predictor:
    compute = Compute.choose(context.project.settings.training.device, note=context.say)
    return Predictor(folder, context.project.cache_folder, compute=compute)


def predictor_of(context: JobContext, model: Model) -> Predictor:
    folder = context.project.folder / model.folder
    fetch_base_weights(read_card(folder).base_weights, context.progress)
    return _loaded(context, folder)


def predict(
    context: JobContext, model: Model, tiles: Sequence[Tile], step: str, before: int = 0, total: int = 0
) -> Iterator[tuple[Tile, Mask, Mask]]:
    """Each tile with its `masks_of`. `before` and `total` place the tiles in a longer step."""
    if not tiles:
        return
    answers = predictor_of(context, model).probabilities(map(context.project.picture, tiles))
    for done, (tile, chances) in enumerate(zip(tiles, answers, strict=True)):
        context.progress(step, before + done, total or len(tiles))
        yield tile, *masks_of(chances, context.project.picture(tile))


def masks_of(chances: Floats, picture: Picture) -> tuple[Mask, Mask]:
    """The model's mask, and that mask with no-data wherever the model is unsure."""
    mask = with_no_data(chances.argmax(axis=0).astype(np.uint8), picture.valid)
    return mask, with_no_data(mask, np.abs(chances[NO_DEBRIS] - 0.5) >= SURE - 0.5)
