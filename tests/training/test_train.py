import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from consensus.errors import DebrislabError
from imagery.dataset import read_dataset
from imagery.progress import silent
from tests.tiny_models import TINY_STEPS
from tests.training.scenes import easy_tile, easy_tiles, write_tiles
from training.backbones.interface import Backbone, load_backbone
from training.data.encoding import BATCH_SIZE
from training.data.samples import Sample, draw_views, summarise
from training.fitting import fine_tuning, preparing
from training.fitting.schedule import steps_of
from training.fitting.train import train_model
from training.model_card import DECODER_FILE, read_card
from training.scoring.evaluate import evaluate_model
from training.settings import TrainingSettings


def decoder_bytes(model_folder):
    return (model_folder / DECODER_FILE).read_bytes()


def no_work(step, done, total):
    pytest.fail(f"{step} began")


def test_each_backbone_learns_an_easy_scene(kind, trained_models, easy_dataset):
    scores = evaluate_model(trained_models[kind], easy_dataset)
    assert (scores["split"], scores["tiles"], scores["positive_tiles"]) == ("test", 4, 2)
    assert min(scores["dice_debris"], scores["dice_low"], scores["dice_high"]) > 0.7
    assert scores["false_alarm_rate"] < 0.01
    assert scores["all_background"]["dice_debris"] == 0


def test_the_card_says_what_was_done(kind, trained_models, easy_dataset):
    card = read_card(trained_models[kind])
    assert sorted(path.name for path in trained_models[kind].iterdir()) == [
        "decoder.safetensors",
        "model.json",
    ]
    assert (card.backbone, card.tile_meters, card.settings.steps) == (kind, 50, TINY_STEPS)
    assert [name for name, value in card.settings if value is None] == ["epochs"]
    assert card.dataset.model_dump() == {
        "content_hash": read_dataset(easy_dataset).content_hash,
        "train_tiles": 12,
        "train_positives": 6,
        "val_tiles": 4,
        "val_positives": 2,
    }
    assert card.val_dice == evaluate_model(trained_models[kind], easy_dataset, "val")["dice_debris"]


def test_the_best_step_on_val_is_kept(easy_dataset, quick, tmp_path, monkeypatch):
    steady = {"learning_rate": 0.01, "final_learning_rate": 0.01}
    scores = iter([0.1, 0.9, 0.5, 0.1, 0.2])
    monkeypatch.setattr(fine_tuning, "selection_score", lambda counts: next(scores))
    card = train_model(easy_dataset, tmp_path / "long", quick(steps=3, **steady))
    train_model(easy_dataset, tmp_path / "short", quick(steps=2, **steady))
    assert card.best_step == 2
    assert decoder_bytes(tmp_path / "long") == decoder_bytes(tmp_path / "short")


def test_a_lead_as_small_as_chance_keeps_no_early_step_but_still_stops_a_run(
    easy_dataset, quick, tmp_path, monkeypatch
):
    scores = iter([0.1, 0.3, 0.2, 0.29, 0.28, 0.9])
    monkeypatch.setattr(fine_tuning, "selection_score", lambda counts: next(scores))
    card = train_model(easy_dataset, tmp_path / "model", quick(steps=6, patience=3))
    assert (card.best_step, card.history[-1].step) == (4, 5)


def test_a_run_stops_once_val_has_been_worse_for_a_while(easy_dataset, quick, tmp_path, monkeypatch):
    scores = iter([0, 0, 0, 0.5, 0.4, 0.6, 0.5, 0.5, 0.9, 0.9])
    monkeypatch.setattr(fine_tuning, "selection_score", lambda counts: next(scores))
    card = train_model(easy_dataset, tmp_path / "model", quick(steps=10, patience=2))
    assert (card.best_step, card.history[-1].step) == (6, 8)


def test_epochs_replace_steps_and_the_last_step_is_validated(easy_dataset, quick, tmp_path):
    card = train_model(easy_dataset, tmp_path / "model", quick(epochs=3, batch_size=8, validations=2))
    assert card.settings.steps == 5
    assert [(check.step, check.val_score is None) for check in card.history] == [(3, False), (5, False)]


def test_the_seed_decides_the_model_and_the_cache_does_not(kind, easy_dataset, quick, tmp_path):
    runs = {"cold": {}, "warm": {}, "no room": {"cache_gb": 1e-9}, "other seed": {"seed": 1}}
    for name, changes in runs.items():
        train_model(easy_dataset, tmp_path / name, quick(kind, **changes))
    cold, warm, no_room, other_seed = (decoder_bytes(tmp_path / name) for name in runs)
    assert cold == warm == no_room != other_seed


def test_a_second_round_encodes_nothing_twice(easy_dataset, quick, tmp_path, monkeypatch):
    train_model(easy_dataset, tmp_path / "first", quick(steps=3))
    monkeypatch.setattr(Backbone, "encode", None)
    monkeypatch.setattr("training.backbones.clipseg.ClipSeg.embed_prompts", None)
    assert train_model(easy_dataset, tmp_path / "second", quick(steps=3, seed=1)).val_scores


def test_val_and_test_tiles_teach_nothing(quick, tmp_path):
    tiles = easy_tiles(train=4, val=2, test=2)
    others = [(split, *easy_tile(70 + index)) for index, (split, _, _) in enumerate(tiles[4:])]
    for name, held_out in (("a", tiles[4:]), ("b", others)):
        dataset = write_tiles(tmp_path / f"dataset-{name}", tiles[:4] + held_out)
        train_model(dataset, tmp_path / name, quick(validations=1))
    assert decoder_bytes(tmp_path / "a") == decoder_bytes(tmp_path / "b")


def test_positives_are_half_the_draws_however_rare(tmp_path):
    tiles = [("train", *easy_tile(index, index < 2)) for index in range(12)]
    samples = summarise(read_dataset(write_tiles(tmp_path / "dataset", tiles)).tiles, silent)
    drawn = draw_views(samples, 40, TrainingSettings(views=2))
    assert [bool(sample.densities) for sample, _ in drawn] == [True, False] * 20
    assert len({(sample.tile.name, view) for sample, view in drawn}) == 24


@pytest.mark.parametrize(
    ("positives", "negatives", "share"), [(500, 4500, 0.5), (4999, 1, 0.3), (7, 993, 0.9)]
)
def test_the_default_steps_draw_every_tile(positives, negatives, share):
    samples = [
        Sample(None, str(index), "", (1,) * (index < positives)) for index in range(positives + negatives)
    ]
    settings = TrainingSettings(batch_size=16, views=2, positive_share=share)
    steps = steps_of(settings, 40, positives, negatives)
    drawn = [sample for sample, _ in draw_views(samples, 16 * steps, settings)]
    assert set(drawn[:-32]) < set(drawn) == set(samples)


def test_no_run_stops_early_before_each_tile_is_drawn_and_the_card_counts_those_it_learned_from(
    easy_dataset, quick, tmp_path, monkeypatch
):
    scores = iter(range(9, 0, -1))
    monkeypatch.setattr(fine_tuning, "selection_score", lambda counts: next(scores))
    card = train_model(easy_dataset, tmp_path / "model", quick(steps=10, batch_size=2, patience=1))
    assert (card.best_step, card.history[-1].step) == (1, 6)
    assert (card.dataset.train_tiles, card.dataset.train_positives) == (2, 1)
    assert "before 10 of the 12 train tiles were drawn" in card.notes[-1]


def test_a_cache_that_is_too_small_costs_only_the_tiles_that_do_not_fit(quick, tmp_path, monkeypatch):
    tiles = [("train", *easy_tile(index, index < 4)) for index in range(44)] + easy_tiles(val=4)[2:]
    dataset, encode, passes = write_tiles(tmp_path / "dataset", tiles), Backbone.encode, []
    monkeypatch.setattr(
        Backbone, "encode", lambda own, images: passes.append(len(images)) or encode(own, images)
    )
    monkeypatch.setattr(preparing, "SUITING_TILES", 2)

    def passes_of(name, cache, **changes):
        passes.clear()
        settings = quick("dinov2", steps=10, batch_size=8, views=1, **changes)
        train_model(dataset, tmp_path / name, settings, cache_dir=tmp_path / cache)
        return sum(passes)

    cold = passes_of("cold", "roomy")
    cache_gb = 0.74 * sum(path.stat().st_size for path in (tmp_path / "roomy").rglob("*.npy")) / 10**9
    assert cold <= passes_of("tight", "small", cache_gb=cache_gb) <= cold + BATCH_SIZE
    assert passes_of("again", "small", cache_gb=cache_gb) < 0.5 * cold


def test_no_data_pixels_stay_out_of_the_loss(kind, tiny_weights):
    backbone = load_backbone(kind, tiny_weights[kind], TrainingSettings())
    decoder = backbone.new_decoder()
    features = backbone.encode(torch.rand(2, 3, backbone.input_size, backbone.input_size))
    masks = torch.full((2, decoder.mask_size, decoder.mask_size), 255, dtype=torch.uint8)
    assert decoder.loss(features, masks) == 0
    masks[0, 0, 0] = 1
    assert decoder.loss(features, masks) > 0


def test_tiles_of_mixed_shapes_with_no_data_and_all_views(kind, quick, tmp_path):
    shapes = [(16, 16), (33, 1024), (200, 75)]
    tiles = [(split, *easy_tile(0, shape=shape)) for split in ("train", "val") for shape in shapes]
    tiles[1][2][:, :300] = 255
    tiles.append(("train", easy_tile(1)[0], np.full((48, 48), 255, np.uint8)))
    dataset = write_tiles(tmp_path / "dataset", tiles, tile_meters="")
    card = train_model(dataset, tmp_path / "model", quick(kind, views=8, batch_size=12))
    assert (card.dataset.train_tiles, card.tile_meters) == (3, None)
    assert any("false alarms" in note for note in card.notes)


@pytest.mark.parametrize(
    ("val_tiles", "note"), [(0, "There are no val tiles"), (2, "No val tile holds debris")]
)
def test_a_first_round_without_debris_in_val_gives_an_unscored_model(val_tiles, note, quick, tmp_path):
    tiles = easy_tiles(train=4) + [("val", *easy_tile(9 + index, False)) for index in range(val_tiles)]
    card = train_model(write_tiles(tmp_path / "dataset", tiles), tmp_path / "model", quick())
    assert (card.val_dice, card.best_step) == (None, 2)
    assert note in card.notes[0]
    assert read_card(tmp_path / "model") == card


@pytest.mark.parametrize(
    ("tiles", "message"),
    [
        (easy_tiles(train=1, val=4), "too few labels.* has 1"),
        ([("train", *easy_tile(index, False)) for index in range(3)], "None of the 3 train tiles has debris"),
    ],
)
def test_too_little_to_learn_from_is_explained(tiles, message, quick, tmp_path):
    with pytest.raises(DebrislabError, match=message):
        train_model(write_tiles(tmp_path / "dataset", tiles), tmp_path / "model", quick())
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"backbone": "clipsegg"}, "clipseg, dinov2"),
        ({"input_size": 63}, "multiple of 4. Use 64"),
        ({"trained_blocks": 2}, "only 1 of the encoder's blocks"),
        ({"blocks": (5,)}, "has blocks 0 to 0"),
        ({"text_prompts": ("a", "b", "c" * 99)}, "longer than"),
    ],
)
def test_settings_that_cannot_work_stop_before_any_work(changes, message, easy_dataset, quick, tmp_path):
    with pytest.raises(DebrislabError, match=message):
        train_model(easy_dataset, tmp_path / "model", quick(**changes), progress=no_work)


@pytest.mark.parametrize(
    ("out", "message"), [(".", "already exists"), ("notes.txt/model", "can't be written")]
)
def test_a_bad_out_stops_before_any_work(out, message, easy_dataset, quick, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(DebrislabError, match=message):
        train_model(easy_dataset, tmp_path / out, quick(), progress=no_work)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_damaged_tile_is_named_before_any_encoding(easy_dataset, quick, tmp_path):
    dataset = shutil.copytree(easy_dataset, tmp_path / "dataset")
    (dataset / "images/t15.png").write_bytes(b"not a picture")
    steps = set()
    with pytest.raises(DebrislabError, match=r"t15\.png"):
        train_model(dataset, tmp_path / "model", quick(), progress=lambda step, *_: steps.add(step))
    assert steps <= {"Reading tiles"}


@pytest.mark.parametrize("stop", [InterruptedError, KeyboardInterrupt])
@pytest.mark.parametrize("at", ["Encoding tiles", "Encoding prompts", "Training", "Scoring"])
def test_a_cancelled_run_leaves_nothing(at, stop, easy_dataset, quick, tmp_path):
    def cancel(step, done, total):
        if step == at and done:
            raise stop

    ctrl_c_handler = signal.getsignal(signal.SIGINT)
    with pytest.raises(stop):
        train_model(easy_dataset, tmp_path / "model", quick(), progress=cancel)
    assert [path.name for path in tmp_path.iterdir()] == ["cache"]
    assert signal.getsignal(signal.SIGINT) is ctrl_c_handler


def test_sigterm_does_what_the_caller_has_set_it_to_do(easy_dataset, quick, tmp_path):
    def terminate(step, done, total):
        if (step, done) == ("Training", 0):
            signal.raise_signal(signal.SIGTERM)

    received = []
    usual = signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    try:
        card = train_model(easy_dataset, tmp_path / "model", quick(), progress=terminate)
    finally:
        signal.signal(signal.SIGTERM, usual)
    assert signal.SIGTERM in received and card.history[-1].step == 2


def test_a_fresh_process_prints_nothing_and_leaves_only_the_model(tiny_weights, easy_dataset, tmp_path):
    script = """
import sys
from pathlib import Path
from training.scoring.evaluate import evaluate_model
from training.settings import TrainingSettings
from training.fitting.train import train_model
train_model(Path(sys.argv[1]), Path("model"), TrainingSettings(backbone=sys.argv[2], steps=1))
evaluate_model(Path("model"), Path(sys.argv[1]))
"""
    run = subprocess.run(
        [sys.executable, "-c", script, easy_dataset, tiny_weights["clipseg"]],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "SLURM_NTASKS": "4"},
        capture_output=True,
        text=True,
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cache", "model"]
