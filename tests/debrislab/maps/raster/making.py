"""Maps made without torch, by functions that stand in for a model."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import rasterio

from debrislab.maps.raster.assembly import Assembly, score_frame
from debrislab.maps.raster.debris_raster import write_debris_raster
from debrislab.maps.raster.frames import FrameReader
from debrislab.maps.raster.manifest import Manifest
from debrislab.maps.raster.map_folder import claimed
from debrislab.maps.raster.planning import coverage_of, plan_blocks
from imagery.ingest import open_source


def by_colour(pictures):
    """A pixel's class is its brightest channel."""
    for picture in pictures:
        weights = np.moveaxis(picture.pixels, 2, 0).astype(np.float32) + 1
        yield weights / weights.sum(0)


def by_whim(pictures):
    """Like `by_colour`, but each window leans its own way, as a real model's do."""
    for picture in pictures:
        leaning = np.random.default_rng(int(picture.pixels.sum())).uniform(1, 3, (3, 1, 1))
        weights = next(by_colour([picture])) * leaning
        yield (weights / weights.sum(0)).astype(np.float32)


class Counting:
    def __init__(self, model):
        self.model, self.windows = model, 0

    def __call__(self, pictures):
        for answer in self.model(pictures):
            self.windows += 1
            yield answer


def coverage(*paths, tile_meters=16, bbox=None, **layout):
    problems = []
    made = coverage_of(list(map(open_source, paths)), tile_meters, problems, most_tile_pixels=256, bbox=bbox)
    assert not problems
    return replace(made, layout=replace(made.layout, **layout))


def make_blocks(coverage, out, model=by_whim, *, choose=list, name="model", overwrite=False):
    """Scores the blocks that `choose` takes from those to do. Returns the blocks, and any damage."""
    plan = plan_blocks(coverage)
    with (
        claimed(out, Manifest.of(coverage, plan, name), overwrite=overwrite) as blocks,
        closing(FrameReader(coverage)) as reader,
    ):
        assembly = Assembly(blocks, plan)
        for block in choose(assembly.to_score()):
            assembly.add(score_frame(coverage.layout, reader.read(block), model))
        return blocks, assembly.damage()


def make_raster(coverage, out, model=by_whim, **options):
    blocks, _ = make_blocks(coverage, out, model, **options)
    write_debris_raster(blocks, out / "debris.tif")
    return read_raster(out / "debris.tif")


def read_raster(path):
    with rasterio.open(path) as raster:
        return raster.read(1), raster.transform


def same(first, second):
    return np.array_equal(first[0], second[0]) and first[1] == second[1]
