"""DINOv2's real weights at default settings on `michael`, scored on its test split."""

import os
import shutil
import sys
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.model_parts.clocks import StepClock, timed
from imagery.dataset import read_dataset
from training.fitting.train import train_model
from training.scoring.evaluate import evaluate_model
from training.settings import TrainingSettings

SCORES = ("dice_debris", "dice_low", "dice_high", "false_alarm_rate", "paper_per_image_dice")
FIRST_ROUND = {("train", True): 8, ("train", False): 72, ("val", True): 2, ("val", False): 18}
"""100 tiles, a tenth of them positive, split as a project splits them."""
FIRST_ROUND_DRAWS = 3


def michael() -> Path:
    folder = Path(os.environ.get("DEBRISLAB_DATA", ""), "michael")
    if not folder.is_dir():
        sys.exit("Set DEBRISLAB_DATA to a folder that holds michael/.")
    return folder


def measure(folder: Path) -> dict[str, float]:
    model, cache, clock = folder / "michael-model", folder / "michael-cache", StepClock()
    settings = TrainingSettings(backbone="dinov2")
    cold = timed(lambda: train_model(michael(), model, settings, cache_dir=cache, progress=clock))
    warm = cold - clock.spent["Encoding tiles"]
    scores = evaluate_model(model, michael(), "test", cache_dir=cache)
    val = evaluate_model(model, michael(), "val", cache_dir=cache, intervals=False, before_fine_tuning=False)
    low, high = scores["intervals"]["dice_debris"]
    return {
        **{name: scores[name] for name in SCORES},
        "dice_class_mean": (scores["dice_low"] + scores["dice_high"]) / 2,
        "dice_debris_from": low,
        "dice_debris_to": high,
        **{f"val_{name}": val[name] for name in SCORES},
        "all_background_paper_per_image_dice": scores["all_background"]["paper_per_image_dice"],
        **dict(zip(("cold_minutes", "cold_cpu_minutes"), cold / 60, strict=True)),
        **dict(zip(("minutes_less_encoding", "cpu_minutes_less_encoding"), warm / 60, strict=True)),
    }


def measure_first_round(folder: Path) -> dict[str, float]:
    cache, runs = folder / "michael-cache", []
    for seed in range(FIRST_ROUND_DRAWS):
        dataset, model = _first_round(folder / f"first-round-{seed}", seed), folder / f"first-model-{seed}"
        train_model(dataset, model, TrainingSettings(backbone="dinov2", seed=seed), cache_dir=cache)
        runs.append(
            evaluate_model(
                model, michael(), "test", cache_dir=cache, intervals=False, before_fine_tuning=False
            )
        )
    dices = [run["dice_debris"] for run in runs]
    means = {f"first_round_{name}": fmean(run[name] for run in runs) for name in SCORES[:4]}
    return means | {"first_round_dice_worst": min(dices), "first_round_dice_best": max(dices)}


def _first_round(out: Path, seed: int) -> Path:
    dataset, random = read_dataset(michael()), np.random.default_rng(seed)
    rows = ["name,event,split,label"]
    for kind in ("images", "masks"):
        (out / kind).mkdir(parents=True)
    for (split, positive), count in FIRST_ROUND.items():
        alike = [tile for tile in dataset.split(split) if tile.positive is positive]
        for tile in random.choice(alike, count, replace=False):
            shutil.copy(tile.image_path, out / "images")
            shutil.copy(tile.mask_path, out / "masks")
            rows.append(f"{tile.name},{tile.event},{split},{'positive' if positive else 'negative'}")
    (out / "tiles.csv").write_text("\n".join(rows) + "\n", encoding="utf-8")
    return out
