"""The memory and time of a county's map files: its parcels, its roads, and what changed since a flight.

The classes are drawn, as a model would take hours over this much ground. All that follows the model is the
product's own, in a process of its own, beside the same work with none of the three.
"""

import json
import math
import multiprocessing
import os
import resource
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from scipy import ndimage

import debrislab
from debrislab.maps.change.topic import ChangeTopic
from debrislab.maps.products import MapFacts, read_zones, write_products
from debrislab.maps.products.topics import Topic
from debrislab.maps.products.zones import ZoneChoice
from debrislab.maps.raster.blocks import BlockGrid, FinishedBlocks, block_path, preview_of
from debrislab.maps.roads.lines import read_roads
from debrislab.maps.roads.topic import RoadTopic
from imagery.images import Picture
from imagery.layers import LayerFile

GRID = BlockGrid(32616, 50 / 256, 1792)
FIRST_BLOCK = 1880, 9460
STREETS_APART = 25
"""Packed close: their memory goes by their length, and the time by the ground."""
STREET_METERS = 100
PARCELS_A_KILOMETER = 50
EARLIER_COLUMNS = 1
DEBRIS_PERCENTILES = (97, 99)


def measure(folder: Path, kilometers: int, model: Path | None) -> dict[str, float]:
    """A square town, with streets both ways."""
    side = math.sqrt(kilometers * 1000 * STREETS_APART / 2)
    _draw_maps(folder, math.ceil(side / GRID.block_meters))
    _write_layers(folder, side, kilometers * PARCELS_A_KILOMETER)
    figures = {}
    for name in ("plain", "county"):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            seconds, peak_mb = process.submit(_write_files, folder, name, model).result()
        figures |= {f"{name}_cpu_seconds": seconds, f"{name}_peak_mb": peak_mb}
    summary = json.loads((folder / "county" / "summary.json").read_bytes())
    stretches = summary["roads"]["stretches"]
    return figures | {
        "county_memory_growth": figures["county_peak_mb"] / figures["plain_peak_mb"],
        "county_road_km": sum(summary["roads"]["length_m"].values()) / 1000,
        "county_obstructed_share": (stretches["blocked"] + stretches["narrowed"]) / sum(stretches.values()),
        "county_parcels": summary["zones"]["count"],
    }


def _draw_maps(folder: Path, blocks_a_side: int) -> None:
    """Every block of a flight is the same file. The earlier flight has more debris, and lies 3 m off.

    It covers only the western blocks, as a comparison's memory is that of a block and its time is long.
    """
    noise = ndimage.gaussian_filter(
        np.random.default_rng(0).random((GRID.block_pixels,) * 2), 15, mode="wrap"
    )
    low, high = np.percentile(noise, DEBRIS_PERCENTILES)
    flights = {"later": np.digitize(noise, (low, high)), "earlier": np.roll(noise > 2 * low - high, 15, 1)}
    ground = np.random.default_rng(1).integers(0, 255, (*noise.shape, 3), np.uint8)
    for name, classes in flights.items():
        blocks = FinishedBlocks(folder / name, GRID)
        picture = Picture(np.roll(ground, 15 * (name == "earlier"), 1), np.ones(noise.shape, bool))
        blocks.put(FIRST_BLOCK, classes.astype(np.uint8), preview_of(picture))
        sides = (blocks_a_side if name == "later" else EARLIER_COLUMNS, blocks_a_side)
        first, *others = product(*(range(at, at + side) for at, side in zip(FIRST_BLOCK, sides, strict=True)))
        for block, suffix in product(others, ("png", "webp")):
            os.link(block_path(blocks.folder, first, suffix), block_path(blocks.folder, block, suffix))


def _write_layers(folder: Path, side: float, parcels: int) -> None:
    """A feature is `STREET_METERS` of a street, with a vertex every 10 m."""
    corner = np.array(GRID.bounds(FIRST_BLOCK)[:2])
    starts = np.array(list(product(np.arange(0, side, STREET_METERS), np.arange(9, side, STREETS_APART))))
    eastward = np.stack([starts, starts + np.array([STREET_METERS - 0.01, 0])], axis=1)
    ends = [corner + eastward, corner + eastward[..., ::-1]]
    _write_layer(folder / "roads.gpkg", shapely.segmentize(shapely.linestrings(np.vstack(ends)), 10))
    count = math.ceil(math.sqrt(parcels))
    lots = corner + np.indices((count, count)).reshape(2, -1).T[:parcels] * side / count
    _write_layer(folder / "parcels.gpkg", shapely.box(*lots.T, *(lots + side / count).T))


def _write_layer(path: Path, shapes: Iterable[shapely.Geometry]) -> None:
    wkb = shapely.to_wkb(shapes)
    names = np.array([f"Number {number}" for number in range(len(wkb))], object)
    pyogrio.raw.write(path, wkb, [names], ["name"], crs=GRID.crs, geometry_type="Unknown")


def _write_files(folder: Path, name: str, model: Path | None) -> tuple[float, float]:
    if loaded := model and debrislab.load_model(model):  # It stays in memory, as it does in a map's process.
        loaded.predict(np.zeros((256, 256, 3), np.uint8))
    start, zones, topics = time.process_time(), [], dict[str, Topic]()
    if name == "county":
        zones = read_zones(ZoneChoice([LayerFile(folder / "parcels.gpkg")]))
        topics["roads"] = RoadTopic(read_roads(LayerFile(folder / "roads.gpkg")), lambda bounds: ())
        topics["change"] = ChangeTopic(
            FinishedBlocks(folder / "earlier", GRID), MapFacts("", ""), 1, "earlier", None
        )
    (out := folder / name).mkdir()
    write_products(FinishedBlocks(folder / "later", GRID), out, MapFacts(name, "drawn"), zones, topics=topics)
    unit = 1 if sys.platform == "darwin" else 1024
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
