"""Replays labeling rounds in a real project, with the model choosing tiles and with chance choosing.

The pool is the train split of `michael`, with its positives thinned to a tenth. Its masks stand in for
annotators. Dice is measured on its val split, which no project sees.
"""

import os
import random
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from benchmarks.model_parts.accuracy import michael
from db.schema.vocabulary import JobKind, TileState
from db.tiles.records import list_tiles
from debrislab.ingest.ingesting import ingest
from debrislab.ingest.options import IngestOptions
from debrislab.project.opening import OpenProject, create_project
from debrislab.project.status import project_models
from debrislab.transfer.importing import ImportOptions, import_labels
from imagery.dataset import Dataset, DatasetTile, read_dataset
from tests.jobs import add_job, run_job
from training.scoring.evaluate import evaluate_model

SEEDS = range(3)
POSITIVE_SHARE = 0.1
FEATURES = "debrislab-features"
FIRST_ROUND, LATER_ROUNDS, LATER_ROUND = 60, 3, 30
# Ranking no tiles leaves every choice to chance.
STRATEGIES = {"ours": {}, "random": {"pool_sample": 0}}


@dataclass(frozen=True)
class RoundResult:
    positives: int
    dice: float


def thinned_pool(dataset: Dataset, seed: int) -> list[DatasetTile]:
    train = dataset.split("train")
    negatives = [tile for tile in train if not tile.positive]
    count = round(len(negatives) * POSITIVE_SHARE / (1 - POSITIVE_SHARE))
    return negatives + random.Random(seed).sample([tile for tile in train if tile.positive], count)


def new_project(folder: Path, pool: list[DatasetTile], seed: int, strategy: str, cache: Path) -> OpenProject:
    settings = {
        "labeling": {"annotators_per_tile": 1},
        "rounds": {"tiles": FIRST_ROUND, **STRATEGIES[strategy]},
        "training": {"backbone": "dinov2", "seed": seed},
    }
    project = create_project(folder, settings)
    project.cache_folder.mkdir()
    (project.cache_folder / FEATURES).symlink_to(cache)  # The index stays each project's own.
    (folder / "masks").mkdir()
    for tile in pool:
        # A tile's name fixes its place in the random order, so each seed gets names of its own.
        shutil.copy(tile.image_path, folder / "imagery" / f"{seed}-{tile.name}{tile.image_path.suffix}")
        shutil.copy(tile.mask_path, folder / "masks" / f"{seed}-{tile.name}.png")
    ingest(project, [folder / "imagery"], IngestOptions("michael"))
    project.change_settings({"rounds": {"tiles": LATER_ROUND}})
    return project


def play_round(project: OpenProject, dataset: Dataset) -> RoundResult:
    with project.store.read() as session:
        names = {tile.name for tile in list_tiles(session, [TileState.VOTING])}
    import_labels(project, [project.folder / "masks" / f"{name}.png" for name in names], ImportOptions("xBD"))
    with project.store.read() as session:
        positives = sum(tile.positive for tile in list_tiles(session) if tile.name in names)
    run_job(project, add_job(project, JobKind.RETRAIN, {}))
    model = project.folder / project_models(project)[0].folder
    scores = evaluate_model(
        model,
        dataset.folder,
        "val",
        cache_dir=project.cache_folder,
        intervals=False,
        before_fine_tuning=False,
    )
    return RoundResult(positives, scores["dice_debris"])


def measure(scratch: Path) -> dict[str, float]:
    dataset, plays = read_dataset(michael()), {strategy: [] for strategy in STRATEGIES}
    cache = Path(os.environ.get("DEBRISLAB_CACHE", scratch), FEATURES).resolve()
    cache.mkdir(parents=True, exist_ok=True)
    for seed in SEEDS:
        for strategy, runs in plays.items():
            folder = scratch / f"{strategy}-{seed}"
            project = new_project(folder, thinned_pool(dataset, seed), seed, strategy, cache)
            runs.append([play_round(project, dataset) for _ in range(1 + LATER_ROUNDS)])
            print(f"seed {seed}, {strategy}: {runs[-1]}", file=sys.stderr)
    later = {name: sum(r.positives for run in runs for r in run[1:]) for name, runs in plays.items()}
    by_chance = POSITIVE_SHARE * len(SEEDS) * LATER_ROUNDS * LATER_ROUND
    return {
        "positives_gain": later["ours"] / later["random"],
        "positives_over_pool_share": later["ours"] / by_chance,
        **{f"last_dice_{name}": fmean(run[-1].dice for run in runs) for name, runs in plays.items()},
    }
