"""How often a check sample's range holds the truth, how wide it is, and whether the estimate is biased.

The product's sampler and estimator run on surveys resampled from the test tiles of `michael`, whose masks
stand in for people's labels. It needs michael/ in the folder named by DEBRISLAB_DATA.
"""

import argparse
import sys
import tempfile
from collections import defaultdict
from dataclasses import astuple
from pathlib import Path

# This file's own folder would hide the package `consensus` behind the benchmark of that name.
sys.path.pop(0)
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import training  # noqa: F401 (before torch, whose threads it sets up)

# isort: split
import numpy as np

from benchmarks.figures import report
from benchmarks.model_parts.accuracy import michael
from consensus.estimates import Population, estimate_totals, next_draws
from consensus.sampling import Floats, expected_half_width
from imagery.dataset import read_dataset
from imagery.progress import silent
from training.fitting.train import train_model
from training.scoring.evaluate import compare_tiles
from training.scoring.predict import Predictor
from training.settings import TrainingSettings

SURVEY_TILES, SAMPLE_TILES, TILE_M2 = 20_000, 200, 60**2
POSITIVE_SHARES = (0.03, 0.1, 0.5)
SURVEYS, JITTER = 20, 0.25


def true_and_predicted(model: Path, split: str, cache: Path) -> tuple[Floats, Floats]:
    """Square metres of each tile: (tiles, 2) of low and high debris, and the debris that the model sees."""
    tiles = read_dataset(michael()).split(split)
    counts = np.array(compare_tiles(Predictor(model, cache), tiles, silent))
    m2 = counts * TILE_M2 / counts.sum(axis=(1, 2), keepdims=True)
    return m2[:, 1:].sum(axis=2), m2[:, :, 1:].sum(axis=(1, 2))


def simulate(truth: Floats, predicted: Floats, runs: int, random: np.random.Generator) -> Floats:
    """(runs, all debris and each class, the value and its two ends), as shares of the truth."""
    ids, nothing = np.arange(SURVEY_TILES), np.zeros(SURVEY_TILES, bool)
    unlabelled, found = Population(ids, nothing), []
    for _ in range(runs):
        (draw,) = next_draws(unlabelled, [], predicted / TILE_M2, SAMPLE_TILES, random)
        labelled = Population(ids, unlabelled.among(draw.picked))
        estimate = estimate_totals(labelled, [draw], truth * labelled.finished[:, None], nothing, TILE_M2)
        assert estimate
        found.append([astuple(one) for one in (estimate.debris_m2, estimate.low_m2, estimate.high_m2)])
    return np.array(found) / np.r_[truth.sum(), truth.sum(axis=0)][:, None]


def scores_of(found: Floats) -> dict[str, float]:
    value, lower, upper = np.moveaxis(found, 2, 0)
    coverage = ((lower <= 1) & (upper >= 1)).mean(axis=0)
    return {
        "coverage": coverage[0],
        "class_coverage": coverage[1:].min(),
        "bias": value[:, 0].mean() - 1,
        "half_width": float(np.median(upper[:, 0] - lower[:, 0]) / 2),
    }


def measure(truth: Floats, predicted: Floats, runs: int) -> dict[str, float]:
    random, positive, figures = np.random.default_rng(0), truth.any(axis=1), {}
    for share in POSITIVE_SHARES:
        weights = np.where(positive, share / positive.sum(), (1 - share) / (~positive).sum())
        found = defaultdict(list)
        for survey in random.choice(len(truth), (SURVEYS, SURVEY_TILES), p=weights):
            # Or the copies of one tile would lie together in the draw's order, and flatter it.
            seen = predicted[survey] * random.lognormal(0, JITTER, SURVEY_TILES)
            # The useless model marks as much as the trained one, in the wrong places.
            for name, answers in {"trained": seen, "useless": random.permutation(seen)}.items():
                found[name].append(simulate(truth[survey], answers, runs // SURVEYS, random))
        percent = round(100 * share)
        figures[f"count_over_truth_{percent}"] = weights @ predicted / (weights @ truth.sum(axis=1))
        figures[f"forecast_half_width_{percent}"] = expected_half_width(
            SAMPLE_TILES, SURVEY_TILES, share, by_model=True
        )
        for name, parts in found.items():
            scores = scores_of(np.concatenate(parts))
            figures |= {f"{key}_{name}_{percent}": value for key, value in scores.items()}

    def all_of(start: str) -> list[float]:
        return [value for key, value in figures.items() if key.startswith(start)]

    return figures | {
        "least_coverage": min(all_of("coverage_")),
        "least_class_coverage": min(all_of("class_coverage_")),
        "worst_bias": max(map(abs, all_of("bias_"))),
        "half_width": figures["half_width_trained_10"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="trained on michael; by default one is trained here")
    parser.add_argument("--split", default="test", choices=("test", "val"))
    parser.add_argument("--runs", type=int, default=1000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        model, cache = given.model or Path(folder, "model"), Path(folder, "cache")
        if not given.model:
            train_model(michael(), model, TrainingSettings(backbone="dinov2"), cache_dir=cache)
        truth, predicted = true_and_predicted(model, given.split, cache)
    title = f"{SAMPLE_TILES} of {SURVEY_TILES:,} tiles resampled from michael, {given.runs:,} times"
    report(title, ["estimate"], lambda _: measure(truth, predicted, given.runs))


if __name__ == "__main__":
    main()
