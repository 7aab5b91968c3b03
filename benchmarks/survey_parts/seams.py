"""Class changes where windows meet against those inside them, on Joplin, with and without overlap."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

from benchmarks.model_parts.accuracy import michael
from debrislab.maps.running.model import MapModel
from imagery.dataset import read_dataset
from tests.debrislab.maps.raster.making import coverage, make_raster
from tests.debrislab.maps.raster.seams import seam_ratios
from tests.real_data import find_real_data
from training.backbones.weights import fetch_weights
from training.compute import Compute
from training.fitting.train import train_model
from training.settings import TrainingSettings

EVERY = 6
"""Training on this share of `michael` keeps the benchmark short."""


def measure(folder: Path, model_folder: Path | None) -> dict[str, float]:
    joplin = find_real_data("joplin") or sys.exit("Set DEBRISLAB_DATA to a folder that holds joplin/.")
    model = MapModel.read(model_folder or _trained_on_michael(folder))
    blended = coverage(*sorted(joplin.glob("*.tif")), tile_meters=model.tile_meters(None))
    abutting = replace(blended, layout=replace(blended.layout, overlap=0))
    probabilities = model.load(Compute.choose())
    ours, plain = (
        seam_ratios(*make_raster(one, folder / name, probabilities), one.layout)
        for name, one in (("blended", blended), ("abutting", abutting))
    )
    return {
        "seam_ratio": ours["edges"],
        "seam_ratio_halfway": ours["halfway"],
        "seam_ratio_no_overlap": plain["edges"],
    }


def _trained_on_michael(folder: Path) -> Path:
    fetch_weights("dinov2")
    dataset, part = read_dataset(michael()), folder / "dataset"
    rows = ["name,event,split,label,tile_meters"]
    for kind in ("images", "masks"):
        (part / kind).mkdir(parents=True)
    for split in ("train", "val"):
        for tile in sorted(dataset.split(split), key=lambda tile: tile.positive)[::EVERY]:
            shutil.copy(tile.image_path, part / "images")
            shutil.copy(tile.mask_path, part / "masks")
            label = "positive" if tile.positive else "negative"
            rows.append(f"{tile.name},{tile.event},{split},{label},{tile.tile_meters}")
    (part / "tiles.csv").write_text("\n".join(rows) + "\n", encoding="utf-8")
    train_model(part, folder / "model", TrainingSettings(backbone="dinov2"), cache_dir=folder / "cache")
    return folder / "model"
