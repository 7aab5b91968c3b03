"""The peak memory of a short run on 12,000 tiles of 128 px."""

from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.model_parts.clocks import watch
from benchmarks.model_parts.stand_ins import full_size_clipseg, half_positive, scene_tiles
from tests.training.scenes import write_tiles

TILES, VAL_TILES = 12_000, 200
DISTINCT = 16
"""The rest repeat these, which spares hours of encoding. Each is still read and fetched from the cache."""
CORNER = np.s_[:128, :128]
TRAIN = """
import sys
from pathlib import Path
from training.settings import TrainingSettings
from training.fitting.train import train_model

dataset, weights, folder = map(Path, sys.argv[1:])
settings = TrainingSettings(backbone=str(weights), steps=4, validations=1)
train_model(dataset, folder / "large-model", settings, cache_dir=folder / "large-cache")
"""


def measure(folder: Path) -> dict[str, float]:
    small = ((pixels[CORNER], mask[CORNER]) for pixels, mask in scene_tiles(folder))
    distinct = [("train", *tile) for tile in islice(half_positive(small), DISTINCT)]
    dataset = write_tiles(folder / "large-dataset", distinct)
    with (dataset / "tiles.csv").open("a") as table:
        for number in range(DISTINCT, TILES):
            for kind in ("images", "masks"):
                (dataset / kind / f"t{number}.png").hardlink_to(dataset / kind / f"t{number % DISTINCT}.png")
            split = "val" if number >= TILES - VAL_TILES else "train"
            table.write(f"t{number},storm,{split},{('positive', 'negative')[number % 2]},50\n")
    return watch("train_12000", TRAIN, [dataset, full_size_clipseg(folder), folder], lambda: None)
