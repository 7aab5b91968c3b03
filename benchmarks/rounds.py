"""Replays labeling rounds in a real project, with the model choosing tiles and with chance choosing.

    DEBRISLAB_DATA=... python benchmarks/rounds.py [--seeds 3]

The pool is the train split of `michael`, with its positives thinned to a tenth. Its masks stand in for
annotators. Dice is measured on its val split, which no project sees.
"""

import argparse
import json
import os
import random
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

sys.path.insert(0, str(Path(__file__).parents[1]))  # Or consensus.py here would hide the package.

from rich.console import Console
from rich.table import Table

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

POSITIVE_SHARE = 0.1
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
    project.cache_folder.symlink_to(cache)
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


def report(plays: dict[str, list[list[RoundResult]]]) -> None:
    table, dice = (
        Table("tiles labelled", *(f"{what}, {name}" for what in ("Dice", "positives") for name in plays)),
        {},
    )
    for number in range(1 + LATER_ROUNDS):
        tiles = FIRST_ROUND + number * LATER_ROUND
        dice[tiles] = {
            name: round(fmean(run[number].dice for run in runs), 3) for name, runs in plays.items()
        }
        found = [fmean(run[number].positives for run in runs) for runs in plays.values()]
        table.add_row(
            str(tiles), *(f"{value:.3f}" for value in dice[tiles].values()), *(f"{n:.1f}" for n in found)
        )
    Console().print(table)
    later = {name: [sum(r.positives for r in run[1:]) for run in runs] for name, runs in plays.items()}
    gain = round(sum(later["ours"]) / sum(later["random"]), 2)
    print(json.dumps({"positives_gain": gain, "positives_by_seed": later, "dice_by_tiles": dice}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    michael = Path(os.environ.get("DEBRISLAB_DATA", ""), "michael")
    if not michael.is_dir():
        sys.exit("Set DEBRISLAB_DATA to a folder that holds michael/.")
    dataset, plays = read_dataset(michael), {strategy: [] for strategy in STRATEGIES}
    with tempfile.TemporaryDirectory() as scratch:
        cache = Path(os.environ.get("DEBRISLAB_CACHE", scratch)).resolve()
        for seed in range(options.seeds):
            for strategy, runs in plays.items():
                folder = Path(scratch, f"{strategy}-{seed}")
                project = new_project(folder, thinned_pool(dataset, seed), seed, strategy, cache)
                runs.append([play_round(project, dataset) for _ in range(1 + LATER_ROUNDS)])
                print(f"seed {seed}, {strategy}: {runs[-1]}", file=sys.stderr)
    report(plays)


if __name__ == "__main__":
    main()
