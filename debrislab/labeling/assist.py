"""The editor's tools that need scikit-image or SciPy. They see a tile's pixels and nobody's answers."""

from functools import lru_cache
from pathlib import Path

from consensus.classes import Mask
from consensus.runs import to_runs
from db.schema.tables import Tile
from debrislab.project.opening import OpenProject
from imagery import scribbles, superpixels
from imagery.images import read_picture

COARSENESS = superpixels.COARSENESS


def superpixel_runs(project: OpenProject, tile: Tile, coarseness: int) -> list[int]:
    return _superpixel_runs(project.tile_path(tile.content_hash), coarseness)


def complete_scribbles(project: OpenProject, tile: Tile, marks: Mask) -> Mask:
    return scribbles.complete_scribbles(_texture(project.tile_path(tile.content_hash)), marks)


@lru_cache(maxsize=8)
def _superpixel_runs(path: Path, coarseness: int) -> list[int]:
    picture = read_picture(path)
    return to_runs(superpixels.superpixels(picture.pixels, picture.valid, coarseness))


@lru_cache(maxsize=6)
def _texture(path: Path) -> scribbles.TileTexture:
    picture = read_picture(path)
    return scribbles.describe(picture.pixels, picture.valid)
