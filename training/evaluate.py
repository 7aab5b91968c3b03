"""Scoring a model on a split of a dataset folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from consensus.errors import DebrislabError
from consensus.scores import Confusion, confusion
from imagery.dataset import DatasetTile, read_dataset
from imagery.progress import Progress, silent
from training.encoding import in_batches
from training.predict import Predictor, Segmenter
from training.samples import read_tile
from training.scoring import holds_debris, score_all_background, score_tiles


def evaluate_model(
    model_folder: Path,
    dataset_folder: Path,
    split: str | None = None,
    *,
    cache_dir: Path | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """The scores on `split`: by default test, or val where the dataset has no test tiles."""
    dataset = read_dataset(dataset_folder)
    present = sorted({tile.split for tile in dataset.tiles})
    chosen = split or ("test" if "test" in present else "val")
    if chosen not in present:
        raise DebrislabError(
            f"{dataset_folder} has no {split or 'test or val'} tiles to score. "
            f"Label some, or choose a split that it has: {', '.join(present) or 'none'}."
        )
    counts = compare_tiles(Predictor(model_folder, cache_dir), dataset.split(chosen), progress)
    return {
        "split": chosen,
        "tiles": len(counts),
        "positive_tiles": sum(map(holds_debris, counts)),
        **score_tiles(counts).model_dump(),
        "all_background": score_all_background(counts).model_dump(),
    }


def compare_tiles(model: Segmenter, tiles: Sequence[DatasetTile], progress: Progress) -> list[Confusion]:
    """Each tile's mask against the model's answer, at the mask's own size."""
    progress("Scoring", 0, len(tiles))
    counts: list[Confusion] = []
    for batch in in_batches(tiles):
        pictures, truths = zip(*map(read_tile, batch), strict=True)
        counts += map(confusion, truths, model.masks(pictures))
        progress("Scoring", len(counts), len(tiles))
    return counts
