"""Finished blocks made from an array, and the files that come of them."""

import csv

import numpy as np
import pyogrio
import shapely
from rasterio import Affine

from consensus.classes import NO_DATA
from debrislab.maps.products import MapFacts, ZoneChoice, read_zones, write_products
from debrislab.maps.raster.blocks import BlockGrid, FinishedBlocks, preview_of
from imagery.images import Picture
from imagery.layers import LayerFile

FACTS = MapFacts("Storm", "model 1")


class Mapped:
    """`classes`, whole blocks of them, with their north-west corner near `corner`. `grey` is the imagery."""

    def __init__(
        self, folder, classes, meters=1.5, side=40, corner=(660_000, 3_312_000), epsg=32616, grey=90
    ):
        self.folder, self.classes = folder, classes
        grid = BlockGrid(epsg, meters, side)
        self.blocks = FinishedBlocks(folder / "blocks", grid)
        first_column, end_row = (round(place / grid.block_meters) for place in corner)
        self.west, self.north = first_column * grid.block_meters, end_row * grid.block_meters
        self.transform = Affine(meters, 0, self.west, 0, -meters, self.north)
        pixels = np.dstack([np.full(classes.shape, grey, np.uint8)] * 3)
        for down, across in np.ndindex(len(classes) // side, classes.shape[1] // side):
            own = np.s_[down * side : (down + 1) * side, across * side : (across + 1) * side]
            if ((part := classes[own]) != NO_DATA).any():
                picture = Picture(pixels[own], part != NO_DATA)
                self.blocks.put((first_column + across, end_row - 1 - down), part, preview_of(picture))

    def write(self, zones=None, facts=FACTS, topics=(), **choice):
        paths = zones if isinstance(zones, list) else [zones] if zones else []
        layers = read_zones(ZoneChoice(list(map(LayerFile, paths)), **choice))
        self.out = self.folder / "out"
        self.out.mkdir(exist_ok=True)
        return write_products(self.blocks, self.out, facts, layers, topics=dict(topics))

    def layer(self, name):
        meta, _, geometries, columns = pyogrio.raw.read(self.out / "debris.gpkg", layer=name)
        return shapely.from_wkb(geometries), dict(zip(meta["fields"], columns, strict=True))

    def zone_rows(self, name="zones.csv"):
        with (self.out / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def box(self, left, top, right, bottom):
        """From pixels to the ground."""
        return shapely.box(*self.transform @ (left, bottom), *self.transform @ (right, top))


def patches(seed, height=120, width=120, patch=3):
    coarse = np.random.default_rng(seed).choice(
        np.uint8([0, 1, 2, NO_DATA]), (height // patch, width // patch), p=[0.25, 0.55, 0.15, 0.05]
    )
    return coarse.repeat(patch, 0).repeat(patch, 1)
