"""DINOv2's real weights on `michael`, scored on its test split."""

import os
import shutil
import sys
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.model_parts.clocks import StepClock
from imagery.dataset import DatasetTile, read_dataset
from imagery.progress import silent
from training.compute import Compute
from training.fitting.train import train_model
from training.scoring.evaluate import compare_tiles, evaluate_model
from training.scoring.pooling import score_tiles
from training.scoring.predict import Predictor
from training.settings import Preset, TrainingSettings

SCORES = ("dice_debris", "dice_low", "dice_high", "false_alarm_rate", "paper_per_image_dice")
FIRST_ROUND = {("train", True): 8, ("train", False): 72, ("val", True): 2, ("val", False): 18}
"""100 tiles, a tenth of them positive, split as a project splits them."""
FIRST_ROUND_DRAWS, SEEDS = 8, 3


def michael() -> Path:
    folder = Path(os.environ.get("DEBRISLAB_DATA", ""), "michael")
    if not folder.is_dir():
        sys.exit("Set DEBRISLAB_DATA to a folder that holds michael/.")
    return folder


def measure(folder: Path) -> dict[str, float]:
    return _over_seeds(folder, "quick")


def measure_thorough(folder: Path) -> dict[str, float]:
    return {f"thorough_{name}": value for name, value in _over_seeds(folder, "thorough").items()}


def _over_seeds(folder: Path, preset: Preset) -> dict[str, float]:
    """Mean scores. The interval, the time from a cold cache and the other precision are the first seed's."""
    cache, runs, vals, times = folder / "michael-cache", [], [], []
    placed = _copy(read_dataset(michael()).split("test"), folder / "michael-test")
    for seed in range(SEEDS):
        model, clock = folder / f"michael-{preset}-{seed}", StepClock()
        settings = TrainingSettings(backbone="dinov2", preset=preset, seed=seed)
        vals.append(train_model(michael(), model, settings, cache_dir=cache, progress=clock).val_dice)
        clock("Done", 0, 0)
        times.append(sum(clock.spent.values()) / 60)
        runs.append(evaluate_model(model, placed, "test", cache_dir=cache, before_fine_tuning=False))
        print(
            f"{preset}, seed {seed}: {vals[-1]:.3f} on val, {runs[-1]['dice_debris']:.3f} on test",
            file=sys.stderr,
        )
    exact = Predictor(
        folder / f"michael-{preset}-0", cached=False, compute=Compute.choose().with_precision("float32")
    )
    in_float32 = score_tiles(compare_tiles(exact, read_dataset(michael()).split("test"), silent)).dice_debris
    dices = [run["dice_debris"] for run in runs]
    return {
        **{name: fmean(run[name] for run in runs) for name in SCORES},
        "dice_debris_worst": min(dices),
        "dice_debris_best": max(dices),
        **dict(zip(("dice_debris_from", "dice_debris_to"), runs[0]["intervals"]["dice_debris"], strict=True)),
        "dice_change_from_float32": dices[0] - in_float32,
        "val_dice_debris": fmean(vals),
        "all_background_paper_per_image_dice": runs[0]["all_background"]["paper_per_image_dice"],
        **dict(zip(("cold_minutes", "cold_cpu_minutes"), times[0], strict=True)),
        **dict(zip(("warm_minutes", "warm_cpu_minutes"), times[-1], strict=True)),
    }


def measure_first_round(folder: Path) -> dict[str, float]:
    cache, runs = folder / "michael-cache", []
    for seed in range(FIRST_ROUND_DRAWS):
        dataset, model = _first_round(folder / f"first-round-{seed}", seed), folder / f"first-model-{seed}"
        blocks = {tile.name: tile.block for tile in read_dataset(dataset).tiles}  # As a retrain does it.
        settings = TrainingSettings(backbone="dinov2", seed=seed)
        card = train_model(dataset, model, settings, cache_dir=cache, ridge_blocks=blocks)
        runs.append(
            evaluate_model(
                model, michael(), "test", cache_dir=cache, intervals=False, before_fine_tuning=False
            )
        )
        print(f"draw {seed}: {runs[-1]['dice_debris']:.3f} on test. {card.weighing}", file=sys.stderr)
    dices = [run["dice_debris"] for run in runs]
    means = {f"first_round_{name}": fmean(run[name] for run in runs) for name in SCORES[:4]}
    return means | {
        "first_round": fmean(dices),
        "first_round_dice_worst": min(dices),
        "first_round_dice_best": max(dices),
    }


def _first_round(out: Path, seed: int) -> Path:
    dataset, random = read_dataset(michael()), np.random.default_rng(seed)
    tiles: list[DatasetTile] = []
    for (split, positive), count in FIRST_ROUND.items():
        alike = [tile for tile in dataset.split(split) if tile.positive is positive]
        tiles += list(random.choice(alike, count, replace=False))
    return _copy(tiles, out)


def _copy(tiles: list[DatasetTile], out: Path) -> Path:
    """With a `block` for each tile: its source image, which its name begins with."""
    rows = ["name,event,split,label,block"]
    for kind in ("images", "masks"):
        (out / kind).mkdir(parents=True)
    for tile in tiles:
        shutil.copy(tile.image_path, out / "images")
        shutil.copy(tile.mask_path, out / "masks")
        label = "positive" if tile.positive else "negative"
        rows.append(f"{tile.name},{tile.event},{tile.split},{label},{tile.name.split('-')[0]}")
    (out / "tiles.csv").write_text("\n".join(rows) + "\n", encoding="utf-8")
    return out
