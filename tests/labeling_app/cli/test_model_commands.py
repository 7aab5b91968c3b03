import json
from contextlib import contextmanager
from pathlib import Path

import pytest
from PIL import Image
from transformers import CLIPSegForImageSegmentation

from db.models import predictions
from db.schema.vocabulary import Split
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_models
from labeling_app.cli import model_commands
from tests.labeling_app.cli.test_commands import debrislab  # noqa: F401
from tests.projects import add_imagery, make_project, tiles_of
from tests.tiny_models import (
    TINY_STEPS,
    save_hub_shaped_clipseg,
    save_published_checkpoint,
    save_tiny_clipseg,
    save_tiny_dinov2,
)
from tests.training.scenes import easy_tile, easy_tiles, write_tiles
from training.model_card import read_card

# ruff: noqa: F811 (the fixture is imported)


@pytest.fixture
def dataset(tmp_path):
    return write_tiles(tmp_path / "dataset", easy_tiles())


def test_train_evaluate_and_export(debrislab, dataset, tmp_path):
    weights = save_tiny_clipseg(tmp_path / "weights")
    words = ("train", dataset, "--out", "m", "--backbone", "weights", "--preset", "paper", "--epochs", 32)
    assert "Saved the model in m" in debrislab(*words, "--seed", 3)
    settings = read_card(Path("m")).settings
    assert (settings.steps, settings.seed, settings.patience, settings.backbone) == (6, 3, 0, str(weights))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["dataset", "m", "weights"]
    assert "already exists" in debrislab(*words, fails=True)

    scores = json.loads(debrislab("evaluate", "m", dataset, "--split", "val", "--json"))
    assert (scores["split"], scores["dice_debris"]) == ("val", read_card(Path("m")).val_dice)
    assert {"dice_low", "dice_high", "false_alarm_rate", "intervals", "before_fine_tuning"} < set(scores)
    table = dataset / "tiles.csv"
    table.write_text(table.read_text().replace("t19,storm", "t19,[b]Ida"))
    printed = debrislab("evaluate", "m", dataset)
    for words in ("4 test tiles", "Per image, as in the paper", "Debris-free: IoU", "[b]Ida"):
        assert words in printed

    debrislab("model", "export", "m", "plain")
    assert CLIPSegForImageSegmentation.from_pretrained("plain").config.extract_layers == [0]
    assert "not a model folder" in debrislab("model", "export", dataset, "other", fails=True)


def test_an_interrupted_train_goes_on_by_itself(debrislab, dataset, tmp_path, monkeypatch):
    words = ("train", dataset, "--out", "m", "--backbone", save_tiny_dinov2(tmp_path / "w"), "--epochs", 8)
    steps = []

    @contextmanager
    def interrupting_once():
        def show(step, done, total):
            if step == "Training":
                steps.append(done)
                if steps.count(4) == 2 and done == 4:
                    steps.append("Ctrl+C")
                    raise KeyboardInterrupt

        yield show

    monkeypatch.setattr(model_commands, "showing_progress", interrupting_once)
    debrislab(*words, fails=True)
    assert not Path("m").exists()
    debrislab(*words)
    assert steps[steps.index("Ctrl+C") + 1] == 4
    assert not Path("m.unfinished").exists()
    assert "for the clipseg backbone" in debrislab(*words, "--out", "n", "--preset", "paper", fails=True)


def test_train_sets_whatever_its_errors_name(debrislab, dataset, tmp_path):
    words = (
        "train",
        dataset,
        "--out",
        "m",
        "--backbone",
        save_tiny_dinov2(tmp_path / "w"),
        "--device",
        "cpu",
    )
    for given, said in (
        ("steps=9_000_000", "Lower steps or epochs. A setting is given as --set NAME=VALUE."),
        ("step=9", "There is no setting 'step'. The settings are backbone, "),
        ("steps=many", "steps can't be 'many'"),
        ("steps", "'steps' has no value"),
        ("device=mps", "device is given as cpu and as mps"),
    ):
        assert said in " ".join(debrislab(*words, "--set", given, fails=True).split())
    chosen = ("steps=2", "batch-size = 4", "blocks=[1, 2]", "resize=bilinear", "learning_rate=1e-5")
    debrislab(*words, "--preset", "thorough", *(f"--set={one}" for one in chosen))
    settings = read_card(Path("m")).settings
    assert (settings.steps, settings.batch_size, settings.blocks, settings.resize) == (
        2,
        4,
        (1, 2),
        "bilinear",
    )
    assert (settings.trained_blocks, settings.final_learning_rate) == (2, 1e-5)


def test_retrain(debrislab, tmp_path):
    training = {"backbone": str(save_tiny_clipseg(tmp_path / "w")), "steps": TINY_STEPS, "batch_size": 16}
    training["input_size"] = 32
    project = make_project(tmp_path / "p", tiles=0, annotators=1, training=training)
    Path("masks").mkdir()
    for number in range(24):
        pixels, mask = easy_tile(number, number % 4 > 0)
        Image.fromarray(pixels).save(f"p/imagery/{number}.png")
        Image.fromarray(mask).save(f"masks/{number}.png")
    add_imagery(project, project.folder / "imagery")
    assert "Error: " in debrislab("retrain", "p", fails=True)
    debrislab("import-labels", "p", "masks", "--annotator", "Generated")
    assert "Round 2 is open" in debrislab("retrain", "p")
    (model,) = project_models(project)
    assert model.is_current and model.val_dice > 0.5


def test_an_imported_model_prelabels_a_new_project(debrislab, tmp_path):
    make_project(tmp_path / "p", training={"backbone": str(save_hub_shaped_clipseg(tmp_path / "w"))})
    assert "There is no file" in debrislab("model", "import", "p", "theirs.ckpt", fails=True)
    save_published_checkpoint("theirs.ckpt")
    assert "Model 1 " in debrislab("model", "import", "p", "theirs.ckpt")

    project = OpenProject(Path("p"))
    (model,) = project_models(project)
    assert (model.imported, model.is_current, model.val_dice, model.dataset_folder) == (True, True, None, "")
    assert read_card(project.folder / model.folder).imported
    with project.store.read() as session:
        prelabelled = [tile for tile in tiles_of(project) if predictions.current_prelabel_id(session, tile)]
    assert prelabelled and {tile.split for tile in prelabelled} == {Split.TRAIN}
