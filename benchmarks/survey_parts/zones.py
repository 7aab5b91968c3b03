"""The memory of the whole `debrislab map` command with a county's parcels, all of them on the imagery."""

import json
import math
from pathlib import Path

import numpy as np
import pyogrio
import rasterio
import shapely

from benchmarks.survey_parts.command import run_debrislab
from benchmarks.survey_parts.mapping import CELL_METERS, TRAINING_SIDE, trained_on
from benchmarks.survey_parts.rasters import noaa_like

PARCELS = 100_000
VERTICES = 24
ATTRIBUTES = 40
SIDE = 3000
"""The parcels are shrunk to fit it: their memory goes by their number, and the model's time by the ground."""
OTHER_FORMATS = {"gpkg": "GPKG", "shp": "ESRI Shapefile", "gdb": "OpenFileGDB", "kml": "KML"}


def measure(folder: Path, model: Path | None) -> dict[str, float]:
    model = model or trained_on(noaa_like(folder / "training.tif", TRAINING_SIDE), folder)
    raster = noaa_like(folder / "survey.tif", SIDE)

    def run(out: str, *zones: object) -> tuple[float, float]:
        return run_debrislab(
            "map", model, raster, "--out", folder / out, "--tile-meters", CELL_METERS, *zones
        )

    _, peak_mb = run("map", "--zones", _write_parcels(folder / "parcels.geojson", "GeoJSON", raster))
    zones = json.loads((folder / "map/summary.json").read_bytes())["zones"]
    _, plain_mb = run("plain")
    figures = {
        "zones_peak_mb": peak_mb,
        "zones_memory_ratio": peak_mb / plain_mb,
        "zones_on_imagery": zones["coverage"]["whole"] + zones["coverage"]["partial"],
        "zones_geojson_file_mb": (folder / "parcels.geojson").stat().st_size / 1e6,
    }
    # The blocks are there now, so these runs load no model.
    for suffix, driver in OTHER_FORMATS.items():
        parcels = _write_parcels(folder / f"parcels.{suffix}", driver, raster)
        figures[f"zones_{suffix}_mb"] = run("map", "--zones", parcels)[1]
    return figures


def _write_parcels(path: Path, driver: str, raster: Path) -> Path:
    """In the middle of the raster, clear of its collar."""
    with rasterio.open(raster) as opened:
        west, south, east, _ = opened.bounds
    across = math.ceil(math.sqrt(PARCELS))
    step = (east - west) / 2 / across
    rows, columns = np.divmod(np.arange(PARCELS), across)
    x, y = west + (columns + across / 2) * step, south + (rows + across / 2) * step
    shapes = shapely.segmentize(shapely.box(x, y, x + step, y + step), 4.001 * step / VERTICES)
    numbers = np.random.default_rng(0).integers(10**8, size=(ATTRIBUTES, PARCELS))
    fields = [
        row if n % 2 else np.char.add("Owner ", row.astype(str)).astype(object)
        for n, row in enumerate(numbers)
    ]
    names = [f"field_{number}" for number in range(ATTRIBUTES)]
    options = {"driver": driver, "crs": "EPSG:4326", "geometry_type": "Polygon"}
    pyogrio.raw.write(path, shapely.to_wkb(shapes), fields, names, **options)
    return path
