import pytest

import training  # noqa: F401 (before torch, whose threads it sets up)
from tests.tiny_models import TINY_STEPS, save_hub_shaped_clipseg, save_tiny_clipseg, save_tiny_dinov2
from tests.training.scenes import easy_tiles, write_tiles
from training.fitting.train import train_model
from training.settings import TrainingSettings


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DEBRISLAB_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def tiny_weights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weights")
    return {"clipseg": save_tiny_clipseg(folder / "clipseg"), "dinov2": save_tiny_dinov2(folder / "dinov2")}


@pytest.fixture(scope="session")
def hub_shaped(tmp_path_factory):
    return save_hub_shaped_clipseg(tmp_path_factory.mktemp("hub-shaped"))


@pytest.fixture(scope="session")
def easy_dataset(tmp_path_factory):
    return write_tiles(tmp_path_factory.mktemp("dataset"), easy_tiles())


@pytest.fixture(scope="session")
def trained_models(tmp_path_factory, tiny_weights, easy_dataset):
    folder = tmp_path_factory.mktemp("models")
    for kind, weights in tiny_weights.items():
        settings = TrainingSettings(backbone=str(weights), steps=TINY_STEPS)
        train_model(easy_dataset, folder / kind, settings, cache_dir=folder / "cache")
    return {kind: folder / kind for kind in tiny_weights}


@pytest.fixture(params=["clipseg", "dinov2"])
def kind(request):
    return request.param


@pytest.fixture
def quick(tiny_weights):
    """Makes settings for a run too short to learn."""

    def settings(kind="clipseg", **changes):
        return TrainingSettings(
            **{"backbone": str(tiny_weights[kind]), "steps": 2, "batch_size": 4, **changes}
        )

    return settings
