"""The peak memory of `debrislab train` on 12,000 tiles."""

import os
from itertools import islice
from pathlib import Path

from benchmarks.model_parts.clocks import watch_command
from benchmarks.model_parts.stand_ins import full_size_clipseg, half_positive, scene_tiles
from tests.training.scenes import write_tiles

TILES, VAL_TILES = 12_000, 200
DISTINCT = 16
"""The rest repeat these, which spares hours of encoding. Each is still read and fetched from the cache."""


def measure(folder: Path) -> dict[str, float]:
    distinct = [("train", *tile) for tile in islice(half_positive(scene_tiles(folder)), DISTINCT)]
    dataset = write_tiles(folder / "large-dataset", distinct)
    with (dataset / "tiles.csv").open("a") as table:
        for number in range(DISTINCT, TILES):
            for kind in ("images", "masks"):
                (dataset / kind / f"t{number}.png").hardlink_to(dataset / kind / f"t{number % DISTINCT}.png")
            split = "val" if number >= TILES - VAL_TILES else "train"
            table.write(f"t{number},storm,{split},{('positive', 'negative')[number % 2]},50\n")
    os.environ["DEBRISLAB_CACHE"] = str(folder / "large-cache")
    words = ["train", dataset, "--out", folder / "large-model", "--backbone", full_size_clipseg(folder)]
    return watch_command("train_12000", words, lambda: None)
