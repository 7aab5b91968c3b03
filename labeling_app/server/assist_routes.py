"""The routes of the editor's superpixel and scribble tools."""

from typing import Any

import anyio
from pydantic import BaseModel, Field
from starlette.routing import Route

from consensus.runs import from_runs, to_runs
from debrislab.labeling.assist import COARSENESS, complete_scribbles, superpixel_runs
from debrislab.labeling.submitting import Runs
from debrislab.labeling.tasks import tile_by_id
from labeling_app.server.api import MAX_MASK_BODY_BYTES, Call, api_route
from labeling_app.server.site import Site


class SuperpixelQuery(BaseModel):
    coarseness: int = Field(ge=min(COARSENESS), le=max(COARSENESS))


class Scribbles(BaseModel):
    runs: Runs


def find_superpixels(call: Call) -> dict[str, Any]:
    tile = tile_by_id(call.project, call.path["tile"])
    coarseness = call.query_as(SuperpixelQuery).coarseness
    return {"runs": superpixel_runs(call.project, tile, coarseness)}


def complete(call: Call) -> dict[str, Any]:
    tile = tile_by_id(call.project, call.path["tile"])
    marks = from_runs(call.body_as(Scribbles).runs, (tile.height, tile.width))
    return {"runs": to_runs(complete_scribbles(call.project, tile, marks))}


def assist_routes(site: Site) -> list[Route]:
    # Each takes a core and up to 400 MB. Those that wait hold no thread, which people's answers need.
    one = anyio.CapacityLimiter(1)
    return [
        api_route(site, "GET", "tiles/{tile:int}/superpixels", find_superpixels, threads=one),
        api_route(
            site, "POST", "tiles/{tile:int}/scribbles", complete, max_bytes=MAX_MASK_BODY_BYTES, threads=one
        ),
    ]
