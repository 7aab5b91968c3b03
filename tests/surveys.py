"""A small survey in which a tiny random encoder can tell two kinds of tile from plain ground."""

import numpy as np
from sqlalchemy import update

from db.schema.tables import Tile
from db.schema.vocabulary import Split
from debrislab import Project
from tests.imagery.rasters import north_up, write_raster
from tests.projects import add_imagery, make_project, tiles_of

SIDE, COLUMNS, ROWS = 32, 24, 6


def surveyed_project(folder, weights):
    """Every ninth tile is red and every ninth blue. The southern row is val. A round has ten tiles."""
    training = {"backbone": str(weights), "input_size": SIDE, "steps": 2, "validations": 1, "batch_size": 4}
    rounds = {"tiles": 10, "pool_sample": 12}
    make_project(folder, tiles=0, annotators=1, training=training, rounds=rounds).store.close()
    project = Project(folder)
    pixels = np.random.default_rng(0).integers(60, 100, (3, ROWS * SIDE, COLUMNS * SIDE), np.uint8)
    cells = pixels.reshape(3, ROWS, SIDE, COLUMNS, SIDE)
    for band, first in ((0, 0), (2, 4)):
        for number in range(first, ROWS * COLUMNS, 9):
            cells[band, number // COLUMNS, 4:28, number % COLUMNS, 4:28] = 240
    add_imagery(project, write_raster(folder / "imagery" / "survey.tif", pixels, north_up(50 / SIDE)))
    south = min(tile.cell_row for tile in tiles_of(project))
    with project.store.write() as session:
        session.execute(update(Tile).values(split=Split.TRAIN))
        session.execute(update(Tile).where(Tile.cell_row == south).values(split=Split.VAL))
    return project


def colour_of(project, tile):
    red, _, blue = project.picture(tile).pixels[SIDE // 2, SIDE // 2]
    return "red" if red > 200 else "blue" if blue > 200 else "plain"


def coloured(project, colour, *states, split=Split.TRAIN):
    tiles = tiles_of(project, *states)
    return [tile for tile in tiles if tile.split is split and colour_of(project, tile) == colour]
