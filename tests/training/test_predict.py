import itertools
import json
import shutil

import numpy as np
import pytest

from consensus.errors import DebrislabError
from consensus.scores import confusion, dice
from imagery.images import Picture
from tests.tiny_models import save_tiny_clipseg
from tests.training.scenes import easy_picture, easy_tile
from training.fitting.train import train_model
from training.scoring.predict import Predictor


def answer(model_folder):
    return next(Predictor(model_folder).probabilities([easy_picture(0)]))


@pytest.fixture
def project(tiny_weights, easy_dataset, quick, tmp_path):
    """A folder with a model and, beside it, the weights it was trained on."""
    weights = shutil.copytree(tiny_weights["clipseg"], tmp_path / "project/weights")
    train_model(easy_dataset, tmp_path / "project/models/1", quick(backbone=str(weights)))
    return tmp_path / "project"


def test_answers_have_each_pictures_own_shape(kind, trained_models):
    tiles = [easy_tile(seed, shape=shape) for seed, shape in enumerate([(16, 16), (31, 90), (1024, 700)] * 3)]
    pictures = [Picture(pixels, np.ones(mask.shape, bool)) for pixels, mask in tiles]
    predictor = Predictor(trained_models[kind])
    answers = zip(tiles, predictor.masks(pictures), predictor.probabilities(pictures), strict=True)
    for (_, truth), mask, probabilities in answers:
        assert (mask.dtype, probabilities.dtype) == (np.uint8, np.float32)
        assert probabilities.shape == (3, *truth.shape)
        assert np.abs(probabilities.sum(0) - 1).max() < 1e-5
        assert np.array_equal(np.take_along_axis(probabilities, mask[None], 0)[0], probabilities.max(0))
        assert dice(confusion(truth, mask)) > 0.7


def test_no_data_is_255_and_its_colour_plays_no_part(trained_models, tmp_path):
    pixels, valid = easy_picture(0).pixels, np.ones((48, 48), bool)
    valid[:, :20] = False
    white = np.where(valid[..., None], pixels, 255).astype(np.uint8)
    predictors = [Predictor(trained_models["clipseg"], tmp_path / name) for name in "ab"]
    assert np.array_equal(next(predictors[0].masks([Picture(pixels, valid)])) == 255, ~valid)
    assert np.array_equal(
        next(predictors[0].probabilities([Picture(pixels, valid)])),
        next(predictors[1].probabilities([Picture(white, valid)])),
    )


def test_pictures_are_streamed(trained_models):
    seeds = itertools.count()
    predictor = Predictor(trained_models["clipseg"])
    next(predictor.masks(map(easy_picture, seeds)))
    assert next(seeds) <= 16
    assert list(predictor.masks([])) == []


@pytest.mark.parametrize(("moved", "model"), [(".", "elsewhere/models/1"), ("models/1", "elsewhere")])
def test_a_model_loads_after_it_or_its_project_moves(moved, model, project, tmp_path):
    before = answer(project / "models/1")
    (project / moved).rename(tmp_path / "elsewhere")
    assert np.array_equal(answer(tmp_path / model), before)


def test_other_base_weights_are_noticed(project):
    save_tiny_clipseg(project / "weights", seed=1)
    with pytest.raises(DebrislabError, match="not the ones that"):
        Predictor(project / "models/1")


def test_lost_base_weights_are_named(project):
    shutil.rmtree(project / "weights")
    with pytest.raises(DebrislabError, match="weights, which are no longer there"):
        Predictor(project / "models/1")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.json", json.dumps({"format_version": 3}), "format 3.*Upgrade"),
        ("model.json", "[1, 2", "can't be read as a model card"),
        ("model.json", json.dumps({"format_version": 1}), "can't be read as a model card"),
        ("model.json", None, "not a model folder"),
        ("decoder.safetensors", "cut short", "damaged"),
        ("decoder.safetensors", None, "missing"),
    ],
)
def test_a_bad_model_folder_is_explained(name, content, message, trained_models, tmp_path):
    model = shutil.copytree(trained_models["clipseg"], tmp_path / "model")
    (model / name).unlink()
    if content:
        (model / name).write_text(content)
    with pytest.raises(DebrislabError, match=message):
        Predictor(model)


def test_a_survey_adds_embeddings_that_tell_scenes_apart(kind, trained_models):
    predictor = Predictor(trained_models[kind])
    pictures = [Picture(easy_tile(seed, seed == 2)[0], np.ones((48, 48), bool)) for seed in range(3)]
    chances, embeddings = zip(*predictor.embed(pictures), strict=True)
    np.testing.assert_array_equal(chances, list(predictor.probabilities(pictures)))
    clear, also_clear, debris = embeddings
    assert (clear.shape, clear.dtype) == ((1 + len(predictor.card.settings.blocks), 32), np.float32)
    assert np.linalg.norm(clear - debris) > 3 * np.linalg.norm(clear - also_clear)


def test_answers_without_the_cache_are_the_same_and_store_nothing(kind, trained_models, tmp_path):
    pictures = [Picture(easy_tile(seed)[0], np.ones((48, 48), bool)) for seed in range(9)]
    uncached = list(Predictor(trained_models[kind], tmp_path / "own", cached=False).probabilities(pictures))
    assert not (tmp_path / "own").exists()
    np.testing.assert_array_equal(uncached, list(Predictor(trained_models[kind]).probabilities(pictures)))
