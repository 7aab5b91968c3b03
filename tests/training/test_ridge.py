from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from transformers import CLIPSegModel, CLIPSegProcessor

from imagery.images import Picture
from tests.projects import box
from tests.tiny_models import save_tiny_clipseg
from tests.training.scenes import COLOURS, write_tiles
from training.backbones.exporting import export_model
from training.data.encoding import Source
from training.fitting.train import train_model
from training.frozen import FrozenEncoder
from training.model_card import ModelCard
from training.model_folder import write_model
from training.ridge.examples import Example
from training.ridge.fitting import fit_ridge
from training.ridge.folds import folds_of
from training.ridge.head import patches_of
from training.settings import TrainingSettings


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    weights = save_tiny_clipseg(tmp_path_factory.mktemp("weights"))
    return FrozenEncoder(TrainingSettings(backbone=str(weights), input_size=32), None)


def example(number, mask, colour=None):
    """Low density is red and high is green, unless all debris has the band `colour`."""
    pixels = np.random.default_rng(number).integers(60, 100, (32, 32, 3), dtype=np.uint8)
    for level in (1, 2):
        pixels[mask == level, level - 1 if colour is None else colour] = 240
    return Example.of(str(number), str(number), Source.of(Picture(pixels, mask != 255)), mask)


@pytest.mark.parametrize("seed", range(20))
def test_folds_keep_blocks_whole_and_each_has_debris(seed):
    random = np.random.default_rng(seed)
    tiles = [
        SimpleNamespace(block=str(random.integers(9)), positive=index < 2 + seed % 6) for index in range(30)
    ]
    pairs = list(zip(tiles, folds_of(tiles, 3), strict=True))
    assert {fold for tile, fold in pairs if tile.positive} == {fold for _, fold in pairs} >= {0, 1}
    if len({tile.block for tile in tiles if tile.positive}) > 1:
        assert len({(tile.block, fold) for tile, fold in pairs}) == len({tile.block for tile in tiles})


def test_debris_in_a_single_block_is_divided_by_tile():
    assert folds_of([SimpleNamespace(block="a", positive=True)] * 3, 5) == [0, 1, 2]


def test_it_tells_the_densities_apart_and_learns_nothing_where_there_is_no_data(frozen):
    masks = [box(0, 0, 16, 1 + number % 2) for number in range(6)]
    for mask in masks:
        mask[24:] = 255
    fit = fit_ridge([example(*pair) for pair in enumerate(masks)], [0, 0, 1, 1, 2, 2], frozen.encoder)
    counts = fit.held_out.sum(0)
    assert counts.sum() == 6 * 144 * 108 and (counts.diagonal() > 0.8 * counts.sum(1)).all()


def test_a_fold_is_scored_by_a_head_that_has_not_seen_it(frozen):
    """Blue is debris in one fold and clear ground in the other, and red the reverse."""
    debris, examples = box(0, 0, 16), []
    for number, (marked, unmarked) in enumerate([(0, 2), (0, 2), (2, 0), (2, 0)]):
        lookalike = example(10 + number, debris, unmarked).source
        examples += [example(number, debris, marked), Example.of("", "", lookalike, 0 * debris)]
    counts = fit_ridge(examples, [0] * 4 + [1] * 4, frozen.encoder).held_out
    assert counts[1::2, 0, 1].sum() > counts[::2, 1, 1].sum()


def test_an_exported_ridge_gives_the_same_scores_in_plain_transformers(frozen, tmp_path):
    examples = [example(number, box(4 * number, 0, 16)) for number in range(4)]
    head, backbone = fit_ridge(examples, [0, 0, 1, 1], frozen.encoder).head, frozen.encoder.backbone
    base = frozen.base_for(tmp_path / "model")
    card = ModelCard(settings=backbone.settings, base_weights=base, head="ridge", tile_meters=None)
    write_model(tmp_path / "model", card, backbone, head)
    export_model(tmp_path / "model", tmp_path / "out")

    ridge, tile = (
        load_file(tmp_path / "out/ridge.safetensors"),
        Image.fromarray(examples[0].source.read().pixels),
    )
    pixels = CLIPSegProcessor.from_pretrained(tmp_path / "out")(images=tile, return_tensors="pt").pixel_values
    vision = CLIPSegModel.from_pretrained(tmp_path / "out").vision_model
    states = vision(pixels, output_hidden_states=True, interpolate_pos_encoding=True).hidden_states
    tokens = [states[block + 1][0, 1:] for block in ridge["blocks"]]
    patches = torch.cat([torch.nn.functional.layer_norm(own, own.shape[-1:]) for own in tokens], -1)
    scores = patches @ ridge["linear.weight"].T + ridge["linear.bias"]
    own = head.linear(patches_of(frozen.encoder.features([examples[0].source]))).flatten(0, 2)
    assert torch.allclose(scores, own, atol=0.03) and own.max() > 0.5


@pytest.mark.parametrize("val", [2, 20])
def test_a_better_decoder_is_kept(tmp_path, quick, val):
    """Thin stripes of debris, which a ridge's patches are too coarse for."""
    mask = np.zeros((32, 32), np.uint8)
    mask[::4] = 2
    tiles = [(split, COLOURS[mask].astype(np.uint8), mask) for split in ["train"] * 4 + ["val"] * val]
    settings, dataset = (
        quick(steps=30, input_size=32, validations=1, learning_rate=0.01),
        write_tiles(tmp_path / "set", tiles),
    )
    card = train_model(dataset, tmp_path / "model", settings, ridge_blocks={})
    assert (card.head, card.weighing.cross_validated) == ("decoder", val < 10)
    assert card.val_dice > card.weighing.ridge_dice + 0.2
