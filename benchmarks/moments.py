"""How well the picture comparison tells another moment from another copy, and what it costs.

    DEBRISLAB_DATA=... python benchmarks/moments.py

Every pair is undated. Copies and pasted patches are made here from real files; `before and after` is real.
"""

import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count, product
from pathlib import Path
from typing import Any
from unittest.mock import patch

# This file's own folder would hide the package `consensus` behind the benchmark of that name.
sys.path.pop(0)
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np
import rasterio
from rasterio import Affine
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT

from benchmarks.figures import report
from imagery.ingest import (
    CutReport,
    SeveralMoments,
    check_one_moment,
    comparing,
    cut_cells,
    grid_for,
    open_source,
    open_sources,
)
from imagery.scene import generate_scene

RASTERS = ("20200307aC0853900w361030n.tif", "image_2000px.tif", "image_rgba.tif", "tile_0_107.tif")
Trial = tuple[str, Path, Path]


class Writer:
    def __init__(self, folder: Path) -> None:
        self._paths = (folder / f"{number}.tif" for number in count())

    def __call__(self, values: Any, like: Any, move: Affine | None = None, **options: Any) -> Path:
        path, (bands, height, width) = next(self._paths), values.shape
        transform = like.transform @ (move or Affine.identity())
        with rasterio.open(
            path, "w", "GTiff", width, height, bands, like.crs, transform, values.dtype, **options
        ) as file:
            file.write(values)
        return path


def copies(path: Path, write: Writer) -> Iterator[Trial]:
    meters = open_source(path).on_ground()[2]
    with rasterio.open(path) as file:
        values = file.read((1, 2, 3))
        first = write(values, file)
        yield "JPEG at quality 30", first, write(values, file, compress="jpeg", jpeg_quality=30)
        for coarse, method in product((2 * meters, 3), (Resampling.nearest, Resampling.average)):
            shape = tuple(int(np.ceil(side * meters / min(coarse, 3))) for side in file.shape)
            small = file.read((1, 2, 3), out_shape=shape, resampling=method)
            scale = Affine.scale(file.width / shape[1], file.height / shape[0])
            yield "resampled, up to 3 m", first, write(small, file, scale)
        with WarpedVRT(file, crs="EPSG:4326" if file.crs.is_projected else "EPSG:3857") as warped:
            yield "reprojected", first, write(warped.read((1, 2, 3)), warped)
        tint = np.reshape((1.2, 1.1, 1), (3, 1, 1))
        for toned in (values * 0.7, values * tint, 255 * (values / 255) ** 0.75):
            yield "another exposure", first, write(toned.clip(0, 255).astype(np.uint8), file)
        yield "16 bits", first, write(values.astype(np.uint16) * 8, file)
        yield "shifted 2 m", first, write(values, file, Affine.translation(1.6 / meters, 1.2 / meters))


def changes(after: Path, befores: list[Path], write: Writer) -> Iterator[Trial]:
    """Parts of the real picture from before, given the exposure of that from after."""
    with rasterio.open(after) as file:
        values, old = file.read(), np.zeros((3, *file.shape), np.uint8)
        for before in befores:
            with rasterio.open(before) as other, WarpedVRT(other, **_grid_of(file)) as warped:
                old = np.maximum(old, warped.read())
        seen = old.any(axis=0)
        for band, like in zip(old, values, strict=True):
            levels = (band[seen] - band[seen].mean()) / band[seen].std()
            band[seen] = (levels * like[seen].std() + like[seen].mean()).clip(1, 255)
        yield "before and after, at one exposure", after, write(old, file)
        random, meters = np.random.default_rng(0), open_source(after).on_ground()[1]
        places = np.argwhere(seen[:-200, :-200] & seen[200:, 200:] & seen[200:, :-200] & seen[:-200, 200:])
        for side, _ in product((100, 50, 25), range(4)):
            (top, left), pixels = random.choice(places), round(side / meters)
            patched, square = values.copy(), np.s_[:, top : top + pixels, left : left + pixels]
            patched[square] = old[square]
            yield f"only {side} m square changed", after, write(patched, file)


def _grid_of(file: Any) -> dict[str, Any]:
    return {"crs": file.crs, "transform": file.transform, "width": file.width, "height": file.height}


def asks(*paths: Path) -> bool:
    sources = list(map(open_source, paths))
    try:
        check_one_moment(grid_for(sources[0], 50), sources, command="map")
    except SeveralMoments:
        return True
    return False


def asks_beyond_the_sample(*paths: Path) -> bool:
    """As if the files were so large that the sample met next to none of this ground."""
    with patch.object(comparing, "MOST_CELLS", 1):
        return asks(*paths)


def cost_of_a_large_copy(original: Path, write: Writer, meters: float) -> float:
    """CPU time, over that of cutting the tiles. The picture is repeated to 8,192 px, and saved twice."""
    with rasterio.open(original) as file:
        values = np.tile(file.read((1, 2, 3)), (1, 8, 8))
        scale, jpeg = Affine.scale(meters / file.res[0]), {"compress": "jpeg", "tiled": True}
        sources = [open_source(write(values, file, scale, **jpeg, jpeg_quality=one)) for one in (90, 75)]
    grid, start = grid_for(sources[0], 50), time.process_time()
    check_one_moment(grid, sources, command="map")
    checked = time.process_time()
    tiles = sum(1 for _ in cut_cells(grid, sources, [], CutReport()))
    cut = time.process_time()
    print(f"{tiles:,} tiles at {meters} m: {checked - start:.1f} s to compare, {cut - checked:.1f} s to cut")
    return (checked - start) / (cut - checked)


def cost_of_checking(scene: Path, folder: Path, side: int = 45) -> float:
    """Over that of opening the same sheets, which overlap by 20 m."""
    write = Writer(folder)
    with rasterio.open(scene) as file:
        ground = np.tile(file.read((1, 2, 3), window=((100, 260), (100, 260))), (1, 2, 2))[:, :200, :200]
        for column, row in product(range(side), repeat=2):
            write(ground, file, Affine.translation(160 * column, 160 * row))
    start = time.perf_counter()
    sources, _ = open_sources([folder])
    opened = time.perf_counter()
    check_one_moment(grid_for(sources[0], 50), sources, command="map")
    checked = time.perf_counter()
    print(f"{len(sources):,} files: {opened - start:.1f} s to open, {checked - opened:.1f} s to check")
    return (checked - opened) / (opened - start)


def measure() -> dict[str, float]:
    data = Path(os.environ["DEBRISLAB_DATA"])
    afters, befores = (sorted((data / name).glob("*.tif")) for name in ("joplin", "joplin-before"))
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as sheets:
        write, scene = Writer(Path(scratch)), Path(scratch, "scene.tif")
        generate_scene(scene, columns=6, rows=6, meters_per_pixel=0.5)
        originals = [*afters[::3], *befores[::3], *(data / "rasters" / name for name in RASTERS), scene]
        grid = grid_for(open_source(afters[0]), 50)
        real = [
            ("before and after", one, other)
            for one, other in product(afters, befores)
            if (grid.footprint(open_source(one)) & grid.footprint(open_source(other))).area >= 1
        ]
        kinds = {
            "copies_questioned": [trial for path in originals for trial in copies(path, write)],
            "changes_questioned": [
                *real,
                *(trial for one in afters for trial in changes(one, befores, write)),
            ],
        }
        figures = {}
        for (name, trials), judge in product(kinds.items(), (asks, asks_beyond_the_sample)):
            results = Counter((kind, judge(one, other)) for kind, one, other in trials)
            for kind in dict.fromkeys(kind for kind, _ in results):
                tried = results[kind, True] + results[kind, False]
                print(f"{kind:36} {results[kind, True]} of {tried}: {judge.__name__}")
            questioned = sum(n for (_, asked), n in results.items() if asked)
            figures[name + judge.__name__.removeprefix("asks")] = questioned / results.total()
        for meters in (0.15, 0.5):
            figures[f"check_vs_cutting_at_{meters}_m"] = cost_of_a_large_copy(befores[0], write, meters)
        figures["check_vs_opening"] = cost_of_checking(scene, Path(sheets))
    return figures


if __name__ == "__main__":
    report("Moments", ["moments"], lambda _: measure())
