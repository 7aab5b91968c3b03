"""The embeddings of the paper's visual prompt sets P0, P1 and P2."""

from collections.abc import Sequence

import torch
from torch import Tensor

from consensus.classes import NO_DEBRIS
from consensus.prompts import visual_prompt
from imagery.images import Picture, read_picture
from imagery.progress import Progress
from training.backbones.interface import LEVELS
from training.data.encoding import Encoder, Source, in_batches
from training.data.samples import Sample, read_tile
from training.settings import TrainingSettings


def embed_visual_prompts(train: Sequence[Sample], encoder: Encoder, progress: Progress) -> list[Tensor]:
    """A (prompts, width) tensor for each level; empty for a level that no tile shows."""
    total = sum(len(sample.densities) or 1 for sample in train)
    embeddings: list[list[Tensor]] = [[] for _ in range(LEVELS)]
    progress("Encoding prompts", 0, total)
    for level, found in enumerate(embeddings):
        for batch in in_batches(sample for sample in train if level in (sample.densities or (NO_DEBRIS,))):
            sources = [_prompt(sample, level, encoder.backbone.settings) for sample in batch]
            found += encoder.prompt_embeddings(sources, are_tiles=level == NO_DEBRIS)
            progress("Encoding prompts", sum(map(len, embeddings)), total)
    return [torch.stack(level) if level else torch.empty(0) for level in embeddings]


def _prompt(sample: Sample, level: int, settings: TrainingSettings) -> Source:
    """A negative tile itself, the dataset's own prompt, or one built from the mask."""
    if level == NO_DEBRIS:
        return sample.source()
    if path := sample.tile.prompt_path(level):
        return Source.of(read_picture(path))
    picture, mask = read_tile(sample.tile)
    pixels = visual_prompt(
        picture.pixels, mask, level, settings.prompt_blur_share, settings.prompt_brightness
    )
    return Source.of(Picture(pixels, picture.valid))
