import json
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file, save_file

from consensus.errors import DebrislabError
from tests.mock_hub import CLIPSEG, serving_hub
from tests.training.scenes import easy_picture
from training.backbones.clipseg import ClipSeg
from training.backbones.weights import check_backbone, fetch_weights, weights_present
from training.fitting.train import train_model
from training.scoring.evaluate import evaluate_model
from training.scoring.predict import Predictor
from training.settings import TrainingSettings


@pytest.fixture
def weights(tiny_weights, tmp_path):
    return shutil.copytree(tiny_weights["clipseg"], tmp_path / "weights")


@pytest.fixture
def hub(weights, tmp_path):
    with serving_hub(tmp_path / "home") as hub:
        hub.repos[CLIPSEG] = weights
        yield hub


def to_pickle(weights, **extra):
    torch.save(load_file(weights / "model.safetensors") | extra, weights / "pytorch_model.bin")
    (weights / "model.safetensors").unlink()


def test_the_web_processs_modules_load_no_torch(weights):
    script = """
import sys
import training.model_card, training.settings, training.backbones.weights
training.backbones.weights.weights_present("clipseg")
training.backbones.weights.fetch_weights(sys.argv[1])
sys.exit("torch" in sys.modules or "transformers" in sys.modules)
"""
    assert (
        subprocess.run([sys.executable, "-c", script, weights], cwd=Path(__file__).parents[2]).returncode == 0
    )


def test_weights_are_fetched_once_without_telemetry_or_pickles(hub, weights):
    (weights / "pytorch_model.bin").write_bytes(b"the same weights, pickled")
    assert not weights_present("clipseg")
    fetched = fetch_weights("clipseg")
    assert hub.requests and not any("torch" in agent for _, agent in hub.requests)
    assert not (fetched / "pytorch_model.bin").exists()
    hub.repos.clear()
    assert weights_present("clipseg")
    assert fetch_weights("clipseg") == fetched


def test_a_stalled_download_shows_progress_can_be_stopped_and_is_finished_later(hub, weights):
    (weights / "model.safetensors").write_bytes(bytes(5_500_000))
    hub.flowing.clear()

    def stop_midway(step, done, total):
        if done == 2:
            assert (step, total) == ("Downloading the clipseg weights, in MB", 6) and hub.unfinished_files()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetch_weights("clipseg", progress=stop_midway)
    assert not weights_present("clipseg") and not hub.unfinished_files()
    hub.flowing.set()
    assert (fetch_weights("clipseg") / "model.safetensors").stat().st_size == 5_500_000


def test_a_refusing_hub_is_named_with_the_choices(hub):
    hub.repos.clear()
    with pytest.raises(DebrislabError, match=r"403.*clipseg, dinov2, or a folder"):
        fetch_weights("clipseg")


def test_a_model_fetches_the_revision_it_was_trained_on(hub, easy_dataset, quick, tmp_path):
    train_model(easy_dataset, tmp_path / "model", quick(backbone="clipseg"))
    shutil.rmtree(hub.cache)
    hub.commit, steps = "b" * 40, []
    evaluate_model(tmp_path / "model", easy_dataset, progress=lambda step, *_: steps.append(step))
    assert steps[0].startswith("Downloading the clipseg weights")
    predictor = Predictor(tmp_path / "model")
    assert predictor.encoder.backbone.weights.name == "a" * 40
    assert next(predictor.masks([easy_picture(0)])).shape == (48, 48)


def test_a_repo_in_the_older_layout_loads_alike(hub, weights, tiny_weights):
    to_pickle(weights)
    (weights / "vocab.json").write_text(
        json.dumps(json.loads((weights / "tokenizer.json").read_bytes())["model"]["vocab"])
    )
    (weights / "merges.txt").write_text("#version: 0.2\n")
    (weights / "tokenizer.json").unlink()
    older, newer = (
        ClipSeg(folder, TrainingSettings()) for folder in (fetch_weights("clipseg"), tiny_weights["clipseg"])
    )
    torch.testing.assert_close(older.new_decoder().state_dict(), newer.new_decoder().state_dict())


def test_a_pickle_of_more_than_tensors_is_refused(weights):
    to_pickle(weights, extra=SimpleNamespace())
    with pytest.raises(DebrislabError, match=r"more than tensors \(UnpicklingError\)"):
        ClipSeg(weights, TrainingSettings())


def test_missing_tensors_are_not_filled_in_at_random(weights):
    tensors = load_file(weights / "model.safetensors")
    save_file({name: tensor for name, tensor in tensors.items() if "film_mul" not in name}, weights / "new")
    (weights / "new").replace(weights / "model.safetensors")
    with pytest.raises(DebrislabError, match=r"lack decoder\.film_mul"):
        ClipSeg(weights, TrainingSettings())


def test_the_checkpoints_own_normalisation_is_used(weights):
    (weights / "preprocessor_config.json").write_text(
        '{"image_mean": [0.1, 0.2, 0.3], "image_std": [1, 1, 1]}'
    )
    settings = ClipSeg(weights, TrainingSettings(pixel_std=(0.5, 0.5, 0.5))).settings
    assert (settings.pixel_mean, settings.pixel_std) == ((0.1, 0.2, 0.3), (0.5, 0.5, 0.5))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", None, "no readable config.json"),
        ("config.json", "[]", "no readable config.json"),
        ("config.json", '{"model_type": "bert"}', "type 'bert'"),
        ("model.safetensors", None, "no model.safetensors"),
        ("tokenizer.json", None, "no tokenizer"),
    ],
)
def test_an_unusable_folder_is_explained(name, content, message, weights):
    check_backbone(str(weights))
    (weights / name).unlink()
    if content:
        (weights / name).write_text(content)
    assert not weights_present(str(weights))
    with pytest.raises(DebrislabError, match=message):
        check_backbone(str(weights))
