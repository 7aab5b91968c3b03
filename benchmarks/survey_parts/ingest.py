"""The whole `debrislab ingest` command, beside gdalwarp and gdal_retile making the same tiles."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.survey_parts.command import run_debrislab
from benchmarks.survey_parts.rasters import noaa_like
from db.schema.tables import Tile
from db.tiles.events import list_events
from db.tiles.records import list_tiles
from debrislab.project.opening import OpenProject, create_project
from imagery.images import read_picture
from imagery.ingest import Grid

TURNS = 3
GDAL_SETTINGS = {"GDAL_CACHEMAX": "512", "GDAL_PAM_ENABLED": "NO"}
MAX_MEAN_DIFFERENCE = 3
"""Of 255, between the two programs' tiles. A shift of one pixel gives more."""


def measure(folder: Path, side: int = 14_000) -> dict[str, float]:
    if not (shutil.which("gdalwarp") and shutil.which("gdal_retile.py")):
        sys.exit("The baseline needs gdalwarp and gdal_retile.py (on Debian: gdal-bin and python3-gdal).")
    raster = noaa_like(folder / "flight.tif", side)
    turns = []
    for _ in range(TURNS):
        with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as own:
            turns.append(_one_turn(Path(own), raster))
    return {name: statistics.median(turn[name] for turn in turns) for name in turns[0]}


def _one_turn(folder: Path, raster: Path) -> dict[str, float]:
    project = create_project(folder / "project", {})
    cpu_at_start = _cpu_seconds()
    seconds, peak_mb = run_debrislab("ingest", project.folder, raster, "--event", "storm")
    our_cpu = _cpu_seconds() - cpu_at_start
    with project.store.read() as session:
        (event,), tiles = list_events(session), list_tiles(session)
    grid = Grid(event.epsg, event.tile_meters)
    tile_bytes = sum(project.tile_path(tile.content_hash).stat().st_size for tile in tiles)

    # gdal_retile uses one core, so each core gets its own rows to warp and cut.
    rows = sorted({tile.cell_row for tile in tiles})
    shares = np.array_split(rows, min(len(rows), os.cpu_count() or 1))
    bands = [[tile for tile in tiles if tile.cell_row in share] for share in shares]
    outs = [folder / f"gdal-{number}" for number in range(len(bands))]
    start = time.perf_counter()
    with ThreadPoolExecutor(len(bands)) as pool:
        list(pool.map(lambda band, out: _warp_and_retile(raster, grid, band, out), bands, outs))
    gdal_seconds, gdal_cpu = time.perf_counter() - start, _cpu_seconds() - cpu_at_start - our_cpu

    difference = max(_difference(project, band, out) for band, out in zip(bands, outs, strict=True))
    if difference > MAX_MEAN_DIFFERENCE:
        sys.exit(f"The two programs' tiles differ by {difference:.1f} levels, so their times don't compare.")
    return {
        "ingest_vs_gdal": seconds / gdal_seconds,
        "ingest_cpu_vs_gdal": our_cpu / gdal_cpu,
        "ingest_peak_mb": peak_mb,
        "ingest_seconds": seconds,
        "gdal_seconds": gdal_seconds,
        "ingest_tiles": len(tiles),
        "tiles_over_source": tile_bytes / raster.stat().st_size,
        "tile_bytes_per_pixel": tile_bytes / sum(tile.width * tile.height for tile in tiles),
        "gdal_tiles": sum(len(list(out.glob("*.png"))) for out in outs),
        "ingest_gdal_difference": difference,
    }


def _cpu_seconds() -> float:
    """Of the commands that have ended. Other work on the computer moves it less than the clock."""
    times = os.times()
    return times.children_user + times.children_system


def _extent(tiles: Sequence[Tile]) -> tuple[int, int, int, int]:
    """West, south, east and north, in cells."""
    columns, rows = [tile.cell_column for tile in tiles], [tile.cell_row for tile in tiles]
    return min(columns), min(rows), max(columns) + 1, max(rows) + 1


def _warp_and_retile(raster: Path, grid: Grid, tiles: Sequence[Tile], out: Path) -> None:
    """With the quickest settings: nothing compressed in between, no alpha, the lightest PNG compression."""
    out.mkdir()
    size, warped = tiles[0].width, out / "warped.tif"
    pixel = grid.tile_meters / size
    place = [
        "-t_srs",
        grid.crs,
        "-te",
        *(edge * grid.tile_meters for edge in _extent(tiles)),
        "-tr",
        pixel,
        pixel,
    ]
    method = ["-r", "cubic", "-ovr", "NONE", "-multi", "-wo", "NUM_THREADS=ALL_CPUS", "-wm", 256]
    for command in (
        ["gdalwarp", "-q", *place, *method, "-co", "TILED=YES", raster, warped],
        [
            "gdal_retile.py",
            "-q",
            "-ps",
            size,
            size,
            "-of",
            "PNG",
            "-co",
            "ZLEVEL=1",
            "-targetDir",
            out,
            warped,
        ],
    ):
        subprocess.run(list(map(str, command)), env=os.environ | GDAL_SETTINGS, stdout=sys.stderr, check=True)


def _difference(project: OpenProject, tiles: Sequence[Tile], out: Path) -> float:
    """Between our middle tile and GDAL's, whose names count rows from the north, then columns, from 1."""
    west, _, _, north = _extent(tiles)
    tile = tiles[len(tiles) // 2]
    files = {tuple(map(int, file.stem.split("_")[1:])): file for file in out.glob("*.png")}
    ours, theirs = (
        project.picture(tile),
        read_picture(files[north - tile.cell_row, tile.cell_column - west + 1]),
    )
    return float(np.abs(ours.pixels.astype(int) - theirs.pixels)[ours.valid].mean())
