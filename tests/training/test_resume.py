from contextlib import nullcontext
from pathlib import Path

import pytest
import torch

from tests.training.scenes import easy_tiles, write_tiles
from training.fitting import checkpoint as checkpoint_module
from training.fitting import fine_tuning
from training.fitting.train import train_model
from training.model_card import DECODER_FILE, read_history

SCHEDULE = {"steps": 6, "batch_size": 8, "validations": 3}


class Killed(BaseException):
    pass


def cut_short(dataset, out, settings, work_dir, at=("Training", 3)):
    def kill(step, done, total):
        if (step, done) == at:
            raise Killed

    with pytest.raises(Killed):
        train_model(dataset, out, settings, work_dir=work_dir, progress=kill)


def first_step(dataset, out, settings, work_dir):
    seen = []
    train_model(dataset, out, settings, work_dir=work_dir, progress=lambda *report: seen.append(report))
    return next(done for step, done, _ in seen if step == "Training")


def files(model):
    return [(model / name).read_bytes() for name in (DECODER_FILE, "model.json")]


@pytest.mark.parametrize(
    ("seconds", "at", "resumes_at"),
    [(30, ("Training", 3), 2), (0, ("Training", 3), 3), (30, ("Scoring", 0), 6)],
)
def test_a_resumed_run_ends_as_an_unbroken_one(
    kind, seconds, at, resumes_at, easy_dataset, quick, tmp_path, monkeypatch
):
    monkeypatch.setattr(fine_tuning, "CHECKPOINT_SECONDS", seconds)
    monkeypatch.setattr(fine_tuning, "WORK_FOR_EACH_SAVE", 0)
    settings, work = quick(kind, **SCHEDULE), tmp_path / "work"
    card = train_model(easy_dataset, tmp_path / "unbroken", settings)
    assert read_history(work) == ()

    cut_short(easy_dataset, tmp_path / "resumed", settings, work, at)
    assert read_history(work) == card.history[: resumes_at // 2]
    assert first_step(easy_dataset, tmp_path / "resumed", settings, work) == resumes_at

    assert files(tmp_path / "resumed") == files(tmp_path / "unbroken")
    assert read_history(work) == card.history
    assert [path.name for path in work.iterdir()] == ["history.json"]


@pytest.mark.parametrize("change", ["settings", "labels", "damage"])
def test_another_runs_checkpoint_is_not_used(change, easy_dataset, quick, tmp_path):
    settings, work, dataset = quick(**SCHEDULE), tmp_path / "work", easy_dataset
    cut_short(dataset, tmp_path / "model", settings, work)
    if change == "settings":
        settings = quick(**SCHEDULE, seed=1)
    elif change == "labels":
        tiles = easy_tiles()
        tiles[0][2][0, 0] ^= 1
        dataset = write_tiles(tmp_path / "dataset", tiles)
    else:
        (checkpoint,) = work.glob("*.pt")
        checkpoint.write_bytes(checkpoint.read_bytes()[:999])
    assert first_step(dataset, tmp_path / "model", settings, work) == 0


def test_a_run_goes_on_with_another_device_and_precision(easy_dataset, quick, tmp_path, request):
    request.getfixturevalue("with_bfloat16")
    cut_short(easy_dataset, tmp_path / "model", quick(**SCHEDULE), tmp_path / "work")
    request.getfixturevalue("without_bfloat16")
    assert (
        first_step(easy_dataset, tmp_path / "model", quick(**SCHEDULE, device="cpu"), tmp_path / "work") == 2
    )


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_checkpoint_on_a_full_disk_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint_module, "whole_file", lambda path: nullcontext(Path("/dev/full")))
    with pytest.raises(OSError, match="No space left"):
        checkpoint_module.Checkpoint(tmp_path, "run").write({"weights": torch.ones(100_000)})


def test_a_run_started_by_mistake_loses_nothing(easy_dataset, quick, tmp_path):
    cut_short(easy_dataset, tmp_path / "model", quick(**SCHEDULE), tmp_path / "work")
    cut_short(easy_dataset, tmp_path / "model", quick(**SCHEDULE, seed=1), tmp_path / "work")
    assert first_step(easy_dataset, tmp_path / "model", quick(**SCHEDULE), tmp_path / "work") == 2
