"""Draws the scene and saves it as a GeoTIFF whose cells are those of the tile grid."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import rasterio
import shapely
from PIL import Image
from rasterio.io import MemoryFile

from consensus.classes import NO_DATA, Flags, Mask, Pixels, with_no_data
from consensus.errors import DebrislabError
from imagery.files.atomic import write_whole
from imagery.ingest.tiles import MIN_TILE_PIXELS, tile_pixels
from imagery.scene.canvas import Canvas
from imagery.scene.debris import draw_debris
from imagery.scene.plan import CELL_METERS, Plan
from imagery.scene.shapes import Points
from imagery.scene.terrain import draw_terrain
from imagery.scene.town import draw_town
from imagery.scene.trees import draw_trees

EPSG = 32616
WEST_COLUMN, SOUTH_ROW = 13_060, 66_264
"""On the Gulf coast of Florida, and at the corner of a 200 m block."""
MAX_PIXELS = 100_000_000
MAX_CELLS = 2500


@dataclass(frozen=True, eq=False)
class Scene:
    path: Path
    epsg: int
    columns: range
    rows: range
    """The grid's numbers for the scene's cells: west to east, and south to north."""
    classes: Mask = field(repr=False)
    """One for each pixel of the file."""
    streets: dict[str, shapely.LineString] = field(repr=False)
    """By name, in the scene's CRS. They run on past its edge."""

    @property
    def ground(self) -> shapely.Polygon:
        cells = self.columns.start, self.rows.start, self.columns.stop, self.rows.stop
        west, south, east, north = (cell * CELL_METERS for cell in cells)
        return shapely.box(west, south, east, north)

    def truth(self, column: int, row: int, size: int) -> Mask:
        """The true classes of a grid cell, `size` px square. A cell outside the scene is no data."""
        if column not in self.columns or row not in self.rows:
            return np.full((size, size), NO_DATA, np.uint8)
        side = len(self.classes) // len(self.rows)
        top, left = (self.rows[-1] - row) * side, (column - self.columns[0]) * side
        cell = Image.fromarray(self.classes[top : top + side, left : left + side])
        return np.array(cell.resize((size, size), Image.Resampling.NEAREST))


def generate_scene(
    path: Path,
    *,
    seed: int = 0,
    columns: int = 12,
    rows: int = 10,
    meters_per_pixel: float = 0.15,
    before: bool = False,
) -> Scene:
    """Writes a storm-hit coastal neighbourhood of `columns` x `rows` 50 m cells, the same for one seed.

    The resolution is rounded so that a cell is a whole number of pixels, 1024 at most. With `before`, it is
    that town ahead of the storm. Both scenes must then be as fine as 0.4 m, or else equally coarse.
    """
    side = tile_pixels(CELL_METERS, meters_per_pixel) if meters_per_pixel > 0 else 0
    cells = columns * rows
    if min(columns, rows) < 1 or side < MIN_TILE_PIXELS or cells > MAX_CELLS or cells * side**2 > MAX_PIXELS:
        raise DebrislabError(
            f"A scene of {columns} x {rows} cells at {meters_per_pixel:g} m per pixel cannot be generated. "
            f"Ask for 1 to {MAX_CELLS:,} cells of {MIN_TILE_PIXELS} px or more, up to {MAX_PIXELS:,} px."
        )
    rng = np.random.default_rng(seed)
    plan = Plan(rng, columns, rows, before=before)
    canvas = Canvas(draw_terrain(rng, plan, (columns * side, rows * side)), side / CELL_METERS)
    town = draw_town(canvas, rng, plan)
    if not before:
        draw_debris(canvas, rng, plan, town.wrecks)
    draw_trees(canvas, rng, plan, town.trees)
    valid = _flown_area((rows * side, columns * side), side)
    write_whole(path, _geotiff(np.asarray(canvas.photograph(rng)), valid, side))
    classes = with_no_data(np.asarray(canvas.classes), valid)
    cells_east, cells_north = range(WEST_COLUMN, WEST_COLUMN + columns), range(SOUTH_ROW, SOUTH_ROW + rows)
    streets = _named("Street", town.along_shore, plan) | _named("Avenue", town.to_shore, plan)
    return Scene(path, EPSG, cells_east, cells_north, classes, streets)


def _named(kind: str, lines: list[Points], plan: Plan) -> dict[str, shapely.LineString]:
    """Those that show, numbered, and with the grid's coordinates."""
    corner = WEST_COLUMN * CELL_METERS, SOUTH_ROW * CELL_METERS + plan.height
    view = shapely.box(0, 0, plan.width, plan.height)
    shown = [line for line in lines if view.intersects(shapely.LineString(line))]
    return {f"{kind} {n}": shapely.LineString(corner + line * (1, -1)) for n, line in enumerate(shown, 1)}


def _flown_area(shape: tuple[int, int], side: int) -> Flags:
    """All but a corner of the north-west cell, small enough for that cell to remain a tile."""
    valid = np.ones(shape, bool)
    y, x = np.ogrid[:side, :side]
    valid[:side, :side] = x / 0.8 + y / 0.5 >= side
    return valid


def _geotiff(pixels: Pixels, valid: Flags, side: int) -> bytes:
    height, width = valid.shape
    step, north = CELL_METERS / side, (SOUTH_ROW + height // side) * CELL_METERS
    transform = rasterio.Affine(step, 0, WEST_COLUMN * CELL_METERS, 0, -step, north)
    layout = {"tiled": True, "compress": "deflate", "zlevel": 1, "predictor": 2, "photometric": "RGB"}
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), MemoryFile() as file:
        with file.open("GTiff", width, height, 3, f"EPSG:{EPSG}", transform, "uint8", **layout) as dataset:
            dataset.write(np.moveaxis(pixels, 2, 0) * valid)
            dataset.write_mask(valid)
            dataset.update_tags(TIFFTAG_IMAGEDESCRIPTION="Generated by debrislab; not a photograph")
        return bytes(file.read())
