"""An event flown twice, with debris drawn as people's labels. Shapes count from the imagery's north-west."""

import datetime

import numpy as np
from rasterio.features import rasterize
from shapely import LineString, affinity, box

from consensus.classes import HIGH
from db.schema.vocabulary import TileState
from debrislab.rounds.choosing import return_tiles
from tests.debrislab.maps.drawing import write_features
from tests.event_maps import TILE_PIXELS, add_model, tile_in
from tests.imagery.rasters import NORTH, WEST, north_up, texture, write_raster
from tests.projects import add_imagery, add_person, answer_tile, make_project, tiles_of

PIXEL = 50 / TILE_PIXELS
SECOND = "**second**"
CLEARED, REMAINING, NEW = box(10, -40, 30, -10), box(70, -45, 80, -5), box(20, -100, 30, -80)
NOT_FLOWN_AGAIN = box(110, -90, 140, -60)
STREETS = {"Oak": LineString([(2, -25), (98, -25)]), "Elm": LineString([(10, -92), (40, -92)])}
"""By the second flight, Oak's western half is opened and Elm is blocked."""


def project_flown_twice(folder, model):
    """3 x 2 tiles, then 2 x 3 that lie 10 m east and 2.5 m north. The third row of those is in the pool."""
    project = make_project(folder, tiles=0, annotators=1, rounds={"tiles": 1})
    painter = add_person(project, "Painter")
    later = [affinity.translate(REMAINING, 10, 2.5), NEW]
    flights = [("first", 3, 2, [CLEARED, REMAINING, NOT_FLOWN_AGAIN]), (SECOND, 2, 3, later)]
    ground = texture(3 * TILE_PIXELS, 3 * TILE_PIXELS)
    for flight_id, (name, columns, rows, piles) in enumerate(flights, 1):
        pixels = ground[:, : rows * TILE_PIXELS, : columns * TILE_PIXELS]
        ground = np.roll(ground, (-2, 8), (1, 2))
        path = write_raster(folder / "imagery" / f"{flight_id}.tif", pixels, north_up(PIXEL))
        add_imagery(project, path, flight=name, date=datetime.date(2022, 10, flight_id))
        for across, down in np.ndindex(columns, 2):
            place = (PIXEL, 0, 50 * across, 0, -PIXEL, -50 * down)
            mask = rasterize(piles, (TILE_PIXELS,) * 2, transform=place, default_value=HIGH, dtype=np.uint8)
            tile = tile_in(project, across, down, flight_id)
            answer_tile(project, tile.id, {painter: mask if mask.any() else False})
    return_tiles(project, [tile.id for tile in tiles_of(project, TileState.VOTING)])
    add_model(project, model)
    return project


def write_layer(path, shapes):
    """`shapes` by their names."""
    return write_features(path, [(shape, {"name": name}) for name, shape in shapes.items()], (WEST, NORTH))
