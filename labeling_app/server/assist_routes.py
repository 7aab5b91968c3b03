"""The routes of the editor's smart click, superpixel and scribble tools."""

from typing import Any

import anyio
from pydantic import BaseModel, Field
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from consensus.errors import NotFound
from consensus.runs import from_runs, to_runs
from debrislab.labeling.assist import COARSENESS, complete_scribbles, superpixel_runs
from debrislab.labeling.click_grids.offering import NoGrid, grid_for
from debrislab.labeling.submitting import Runs
from debrislab.labeling.tasks import tile_by_id
from labeling_app.server.api import MAX_MASK_BODY_BYTES, Call, api_route
from labeling_app.server.site import Site
from labeling_app.server.task_json import click_grid_url
from labeling_app.wording.smart_click import NO_GRID

RETRY_SECONDS = 30


class SuperpixelQuery(BaseModel):
    coarseness: int = Field(ge=min(COARSENESS), le=max(COARSENESS))


class Scribbles(BaseModel):
    runs: Runs


def click_grid(call: Call) -> Response | dict[str, Any]:
    tile = tile_by_id(call.project, call.path["tile"])
    if not click_grid_url(tile).endswith(f"?v={call.query.get('v')}"):
        raise NotFound("That tile has another picture now. Reload the page.")
    grid = grid_for(call.project, call.user, tile.id)
    if isinstance(grid, NoGrid):
        return {"missing": NO_GRID[grid], "retry_seconds": 0 if grid is NoGrid.COMING else RETRY_SECONDS}
    headers = {"Content-Encoding": "gzip", "Cache-Control": "no-store"}
    return FileResponse(grid, media_type="application/json", headers=headers)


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
        api_route(site, "GET", "tiles/{tile:int}/click-grid", click_grid, is_file=True),
        api_route(site, "GET", "tiles/{tile:int}/superpixels", find_superpixels, threads=one),
        api_route(
            site, "POST", "tiles/{tile:int}/scribbles", complete, max_bytes=MAX_MASK_BODY_BYTES, threads=one
        ),
    ]
