"""Training the encoder's upper blocks too."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import CLIPSegForImageSegmentation

from consensus.errors import DebrislabError
from imagery.files.versions import parse_versioned
from tests.tiny_models import TINY_STEPS, save_tiny_clipseg
from tests.training.scenes import easy_picture
from tests.training.test_resume import cut_short, first_step
from training.backbones.exporting import export_model
from training.backbones.interface import load_backbone
from training.compute import CPU, Compute
from training.data.encoding import CachedEncoder, Source
from training.fitting.pace import thorough_time
from training.fitting.train import train_model
from training.model_card import BLOCKS_FILE, CARD_FILE, read_card
from training.scoring.evaluate import evaluate_model
from training.scoring.predict import Predictor
from training.settings import TrainingSettings

PICTURES = [easy_picture(seed) for seed in range(3)]


@pytest.fixture(scope="module")
def thorough(tmp_path_factory, tiny_weights, easy_dataset):
    folder = tmp_path_factory.mktemp("thorough")
    weights = tiny_weights | {"clipseg": save_tiny_clipseg(folder / "weights", depth=3, extract_layers=(2,))}
    for kind in weights:
        settings = TrainingSettings(backbone=str(weights[kind]), preset="thorough", steps=2 * TINY_STEPS)
        train_model(easy_dataset, folder / kind, settings, cache_dir=folder / "cache")
    return folder


def frozen(card, compute=None):
    weights = card.base_weights
    settings = card.settings.model_copy(update={"preset": "quick", "trained_blocks": 0})
    return load_backbone(weights.kind, Path(weights.folders[0]), settings, compute)


def test_it_learns_and_its_folder_carries_the_upper_blocks(kind, thorough, easy_dataset):
    card, blocks = read_card(thorough / kind), load_file(thorough / kind / BLOCKS_FILE)
    assert {name.partition(".")[0] for name in blocks} == {"clipseg": {"1", "2"}, "dinov2": {"2", "3"}}[kind]
    base = frozen(card, Compute(CPU, "float32")).layers.state_dict()
    assert not any(torch.equal(base[name], blocks[name]) for name in blocks if "weight" in name)
    assert {tensor.dtype for tensor in blocks.values()} == {torch.float32}
    scores = evaluate_model(thorough / kind, easy_dataset, "val", intervals=False)
    assert scores["dice_debris"] == card.val_dice > 0.7
    assert not list((thorough / "cache").rglob("*.npy"))


def test_it_and_the_frozen_encoder_never_read_each_others_features(kind, thorough, tmp_path):
    card, sources = read_card(thorough / kind), [Source.of(picture) for picture in PICTURES]
    base = CachedEncoder(frozen(card), card.base_weights.fingerprint, tmp_path)
    before = base.features(sources)
    cached, uncached = Predictor(thorough / kind, tmp_path), Predictor(thorough / kind, cached=False)
    assert np.array_equal(list(cached.probabilities(PICTURES)), list(uncached.probabilities(PICTURES)))
    assert not torch.equal(cached.encoder.features(sources), before)
    assert torch.equal(base.features(sources), before)
    assert torch.equal(cached.before_fine_tuning().encoder.features(sources), before)


def test_the_first_release_refuses_its_folder(thorough):
    with pytest.raises(DebrislabError, match="Upgrade debrislab"):
        parse_versioned((thorough / "dinov2" / CARD_FILE).read_bytes(), 1, "It")


@pytest.mark.parametrize("content", [None, b"cut short"])
def test_it_never_runs_without_its_blocks(content, thorough, tmp_path):
    model = shutil.copytree(thorough / "dinov2", tmp_path / "model")
    (model / BLOCKS_FILE).unlink()
    if content:
        (model / BLOCKS_FILE).write_bytes(content)
    with pytest.raises(DebrislabError, match=r"blocks\.safetensors is missing, damaged"):
        Predictor(model)


@torch.no_grad()
def test_an_export_holds_the_trained_blocks(thorough, tmp_path):
    export_model(thorough / "clipseg", tmp_path / "out")
    ours = Predictor(thorough / "clipseg", cached=False, compute=Compute(CPU, "float32"))
    images = ours.encoder.normalised([PICTURES[0].pixels])
    theirs = CLIPSegForImageSegmentation.from_pretrained(tmp_path / "out")
    logits = theirs(
        pixel_values=images.expand(3, -1, -1, -1), conditional_embeddings=ours.decoder.texts
    ).logits
    torch.testing.assert_close(
        logits, ours.decoder(ours.encoder.backbone.encode(images))[0], atol=1e-4, rtol=0
    )


def test_a_resumed_run_ends_as_an_unbroken_one(kind, easy_dataset, quick, tmp_path):
    settings, work = quick(kind, preset="thorough", steps=6, validations=3), tmp_path / "work"
    card = train_model(easy_dataset, tmp_path / "unbroken", settings)
    cut_short(easy_dataset, tmp_path / "resumed", settings, work)
    assert first_step(easy_dataset, tmp_path / "resumed", settings, work) == 2
    for name in (CARD_FILE, *card.weight_files):
        assert (tmp_path / "resumed" / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes()


def test_the_expected_time_follows_the_labels_and_this_computers_pace(thorough, tiny_weights, tmp_path):
    settings = TrainingSettings(backbone=str(tiny_weights["dinov2"]))
    (pace,) = json.loads((thorough / "cache/pace.json").read_bytes()).values()
    measured = thorough_time(settings, thorough / "cache", 100, 100, 0)
    assert measured.measured and measured.seconds == pytest.approx(200 * 16 * pace)
    few, many = (thorough_time(settings, tmp_path, 100, negatives, 50) for negatives in (100, 9000))
    assert not few.measured and many.seconds > 5 * few.seconds > 0
