"""Generated tiles whose classes differ in colour, so that a tiny model learns them."""

import numpy as np
from PIL import Image

from imagery.images import Picture

COLOURS = np.array([(60, 110, 50), (225, 205, 150), (150, 40, 170)])
SPLITS = {"train": 12, "val": 4, "test": 4}


def easy_tile(seed, positive=True, shape=(48, 48)):
    random = np.random.default_rng(seed)
    mask = np.zeros(shape, np.uint8)
    height, width = shape
    for level in (1, 2) if positive else ():
        top, left = random.integers(height // 2), random.integers(width // 2)
        mask[top : top + height // (level + 1), left : left + width // 2] = level
    pixels = COLOURS[mask] + random.normal(0, 6, (*shape, 3))
    return pixels.clip(0, 255).astype(np.uint8), mask


def easy_picture(seed, shape=(48, 48)):
    return Picture(easy_tile(seed, shape=shape)[0], np.ones(shape, bool))


def write_tiles(folder, tiles, tile_meters=50):
    """The least a dataset folder needs, from (split, pixels, mask) triples. Tile i is named t{i}."""
    rows = ["name,event,split,label,tile_meters"]
    for index, (split, pixels, mask) in enumerate(tiles):
        for kind, raster in (("images", pixels), ("masks", mask)):
            (folder / kind).mkdir(parents=True, exist_ok=True)
            Image.fromarray(raster).save(folder / kind / f"t{index}.png")
        label = "positive" if np.isin(mask, (1, 2)).any() else "negative"
        rows.append(f"t{index},storm,{split},{label},{tile_meters}")
    (folder / "tiles.csv").write_text("\n".join(rows) + "\n")
    return folder


def easy_tiles(**splits):
    """Even tiles are positive."""
    names = [split for split, count in (splits or SPLITS).items() for _ in range(count)]
    return [(split, *easy_tile(index, index % 2 == 0)) for index, split in enumerate(names)]
