"""The editor's tools that need scikit-image or SciPy. They see a tile's pixels and nobody's answers."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import anyio
from pydantic import BaseModel, Field
from starlette.routing import Route

from consensus.runs import from_runs, to_runs
from debrislab.labeling.submitting import Runs
from debrislab.labeling.tasks import tile_by_id
from imagery.images import read_picture
from imagery.scribbles import TileTexture, complete_scribbles, describe
from imagery.superpixels import COARSENESS, superpixels
from labeling_app.server.api import MAX_MASK_BODY_BYTES, Call, api_route
from labeling_app.server.site import Site


class SuperpixelQuery(BaseModel):
    coarseness: int = Field(ge=min(COARSENESS), le=max(COARSENESS))


class Scribbles(BaseModel):
    runs: Runs


@lru_cache(maxsize=8)
def _superpixel_runs(path: Path, coarseness: int) -> list[int]:
    picture = read_picture(path)
    return to_runs(superpixels(picture.pixels, picture.valid, coarseness))


@lru_cache(maxsize=6)
def _texture(path: Path) -> TileTexture:
    picture = read_picture(path)
    return describe(picture.pixels, picture.valid)


def find_superpixels(call: Call) -> dict[str, Any]:
    tile = tile_by_id(call.project, call.path["tile"])
    coarseness = call.query_as(SuperpixelQuery).coarseness
    return {"runs": _superpixel_runs(call.project.tile_path(tile.content_hash), coarseness)}


def complete(call: Call) -> dict[str, Any]:
    tile = tile_by_id(call.project, call.path["tile"])
    marks = from_runs(call.body_as(Scribbles).runs, (tile.height, tile.width))
    return {"runs": to_runs(complete_scribbles(_texture(call.project.tile_path(tile.content_hash)), marks))}


def assist_routes(site: Site) -> list[Route]:
    # Each takes a core and up to 400 MB. Those that wait hold no thread, which people's answers need.
    one = anyio.CapacityLimiter(1)
    return [
        api_route(site, "GET", "tiles/{tile:int}/superpixels", find_superpixels, threads=one),
        api_route(
            site, "POST", "tiles/{tile:int}/scribbles", complete, max_bytes=MAX_MASK_BODY_BYTES, threads=one
        ),
    ]
