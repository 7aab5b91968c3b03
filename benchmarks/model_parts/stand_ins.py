"""What speed and memory are measured on: CLIPSeg's architecture with random weights, and generated tiles."""

from collections.abc import Iterator
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np
import torch
from transformers import CLIPSegConfig, CLIPSegForImageSegmentation, CLIPTokenizer

from consensus.classes import NO_DATA, Mask, Pixels, is_debris
from imagery.images import read_picture
from imagery.scene import generate_scene
from tests.tiny_models import save_tiny_clipseg
from training.quiet import quiet_libraries

TILE_PIXELS = 333
"""50 m at 15 cm."""


@cache
def full_size_clipseg(folder: Path) -> Path:
    """The shape of CIDAS/clipseg-rd64-refined, but for a vocabulary of single letters."""
    weights = folder / "full-size-clipseg"
    tokenizer = CLIPTokenizer.from_pretrained(save_tiny_clipseg(folder / "tiny-clipseg"))
    config = CLIPSegConfig(
        text_config={"bos_token_id": 512, "eos_token_id": 513, "pad_token_id": 513},
        vision_config={"patch_size": 16},
        use_complex_transposed_convolution=True,
    )
    torch.manual_seed(0)
    with quiet_libraries():
        model = CLIPSegForImageSegmentation(config)
        # As transformers starts it, a decoder's logits are in the hundreds and it learns nothing.
        for layer in model.decoder.modules():
            if isinstance(layer, torch.nn.Linear | torch.nn.Conv2d | torch.nn.ConvTranspose2d):
                layer.reset_parameters()
        model.save_pretrained(weights)
        tokenizer.save_pretrained(weights)
    return weights


def scene_tiles(folder: Path) -> Iterator[tuple[Pixels, Mask]]:
    """Endless windows on one generated scene, no two alike."""
    scene = generate_scene(folder / "scene.tif", columns=8, rows=6)
    picture = read_picture(scene.path)
    random, seen = np.random.default_rng(0), set()
    while True:
        top, left = random.integers(np.subtract(scene.classes.shape, TILE_PIXELS)).tolist()
        window = np.s_[top : top + TILE_PIXELS, left : left + TILE_PIXELS]
        if (top, left) not in seen and not (scene.classes[window] == NO_DATA).any():
            seen.add((top, left))
            yield picture.pixels[window], scene.classes[window]


def half_positive(tiles: Iterator[tuple[Pixels, Mask]]) -> Iterator[tuple[Pixels, Mask]]:
    for index in count():
        yield next(tile for tile in tiles if is_debris(tile[1]).any() == (index % 2 == 0))
