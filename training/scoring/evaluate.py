"""Scoring a model on a split of a dataset folder."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from consensus.errors import DebrislabError
from consensus.scores import Confusion, confusion
from imagery.dataset import DatasetTile, read_dataset
from imagery.progress import Progress, silent
from training.backbones.weights import fetch_base_weights
from training.compute import Compute
from training.data.encoding import in_batches
from training.data.samples import Sample, read_tile
from training.model_card import ModelCard, read_card
from training.scoring.paper_table import paper_table
from training.scoring.pooling import as_all_background, assess, holds_debris, score_intervals, score_tiles
from training.scoring.predict import Predictor, Segmenter
from training.settings import Device


def evaluate_model(
    model_folder: Path,
    dataset_folder: Path,
    split: str | None = None,
    *,
    cache_dir: Path | None = None,
    device: Device = "auto",
    progress: Progress = silent,
    intervals: bool = True,
    before_fine_tuning: bool = True,
) -> dict[str, Any]:
    """The scores on `split`: by default test, or val where the dataset has no test tiles.

    Each switch adds the key of its own name; docs/training.md lists them all.
    """
    dataset = read_dataset(dataset_folder)
    present = sorted({tile.split for tile in dataset.tiles})
    chosen = split or ("test" if "test" in present else "val")
    if chosen not in present:
        raise DebrislabError(
            f"{dataset_folder} has no {split or 'test or val'} tiles to score. "
            f"Label some, or choose a split that it has: {', '.join(present) or 'none'}."
        )
    fetch_base_weights(read_card(model_folder).base_weights, progress)
    tiles, model = dataset.split(chosen), Predictor(model_folder, cache_dir, compute=Compute.choose(device))
    counts = compare_tiles(model, tiles, progress)
    before = None
    if before_fine_tuning:
        before = compare_tiles(model.before_fine_tuning(), tiles, progress, "Scoring the base weights")

    def report(indexes: Sequence[int]) -> dict[str, Any]:
        own = [counts[i] for i in indexes]
        scores = _report(own, before and [before[i] for i in indexes])
        if intervals:
            scores["intervals"] = score_intervals(own, [tiles[i].block for i in indexes])
        return scores

    events = defaultdict(list)
    for index, tile in enumerate(tiles):
        events[tile.event].append(index)
    scores = {"split": chosen, **report(range(len(tiles)))}
    scores["events"] = {event: report(indexes) for event, indexes in sorted(events.items())}
    return scores


def compare_tiles(
    model: Segmenter, tiles: Sequence[DatasetTile], progress: Progress, step: str = "Scoring"
) -> list[Confusion]:
    """Each tile's mask against the model's answer, at the mask's own size."""
    progress(step, 0, len(tiles))
    counts: list[Confusion] = []
    for batch in in_batches(tiles):
        pictures, truths = zip(*map(read_tile, batch), strict=True)
        counts += map(confusion, truths, model.masks(pictures))
        progress(step, len(counts), len(tiles))
    return counts


def scored_on_val(card: ModelCard, model: Segmenter, val: Sequence[Sample], progress: Progress) -> ModelCard:
    if not val:
        return card
    tiles = [sample.tile for sample in val]
    found = assess(compare_tiles(model, tiles, progress), [tile.block for tile in tiles])
    return card.model_copy(update={"val_scores": found.scores, "val_intervals": found.intervals})


def _report(counts: list[Confusion], before: list[Confusion] | None) -> dict[str, Any]:
    report = {
        "tiles": len(counts),
        "positive_tiles": sum(map(holds_debris, counts)),
        **_scores(counts),
        "all_background": _scores(as_all_background(counts)),
    }
    if before:
        report["before_fine_tuning"] = _scores(before)
    return report


def _scores(counts: list[Confusion]) -> dict[str, Any]:
    return {**score_tiles(counts).model_dump(), "table": paper_table(counts)}
