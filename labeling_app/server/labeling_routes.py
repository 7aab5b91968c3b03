"""The routes that the editor calls. Streamlit's triggers drop data when the link does, so none is used."""

from dataclasses import asdict
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from consensus.errors import NotFound
from consensus.runs import to_runs
from db.column_types import ID_LIMIT
from db.schema.vocabulary import Stage
from debrislab.labeling import guidelines, own_work, submitting, tasks
from debrislab.labeling.revisions import Conflict
from labeling_app.server.api import MAX_MASK_BODY_BYTES, Call, api_route, error_response
from labeling_app.server.site import Site
from labeling_app.server.task_json import before_url, entry_json, image_url, rival_json, task_json, tile_json
from labeling_app.server.thumbnails import thumbnail_response

MAX_MASKS_AT_ONCE = 10  # A few bytes of runs can stand for a megabyte.
UNCHANGING = "private, max-age=86400, immutable"


class ClaimRequest(BaseModel):
    stage: Literal[Stage.VOTE, Stage.MASK]
    count: int = Field(ge=0, le=48)
    have: list[Annotated[int, Field(ge=0, lt=ID_LIMIT)]] = Field(default=[], max_length=5000)


class Submission(BaseModel):
    answers: list[submitting.Answer] = Field(max_length=100)

    @model_validator(mode="after")
    def _few_masks(self) -> Self:
        if sum(answer.kind in ("mask", "correction") for answer in self.answers) > MAX_MASKS_AT_ONCE:
            raise ValueError(f"send at most {MAX_MASKS_AT_ONCE} masks at once")
        return self


class TaskQuery(BaseModel):
    stage: Stage


def claim(call: Call) -> dict[str, Any]:
    request = call.body_as(ClaimRequest)
    claimed = tasks.claim_tasks(call.project, call.user, request.stage, request.count, request.have)
    return {
        "tasks": [task_json(call.project, task) for task in claimed],
        "unwanted": tasks.unwanted_tiles(call.project, call.user, request.stage, request.have),
        **progress(call),
    }


def submit(call: Call) -> Response | dict[str, Any]:
    try:
        submitting.submit(call.project, call.user, call.body_as(Submission).answers)
    except Conflict as conflict:
        return _asking(conflict)
    return progress(call)


def progress(call: Call) -> dict[str, Any]:
    return {"progress": asdict(tasks.own_progress(call.project, call.user))}


def save_draft(call: Call) -> Response | dict[str, Any]:
    draft = call.body_as(submitting.NewDraft)
    try:
        return {"version": submitting.save_draft(call.project, call.user, call.path["tile"], draft)}
    except Conflict as conflict:
        return _asking(conflict)


def _asking(conflict: Conflict) -> Response:
    return error_response(409, "refused", str(conflict), rival=rival_json(conflict.rival))


def reopen(call: Call) -> dict[str, Any]:
    stage = call.query_as(TaskQuery).stage
    return task_json(call.project, tasks.reopen_task(call.project, call.user, call.path["tile"], stage))


def history(call: Call) -> dict[str, Any]:
    return {
        "items": [entry_json(entry, call.user) for entry in own_work.list_own_work(call.project, call.user)]
    }


def own_thumbnail(call: Call) -> Response:
    return thumbnail_response(own_work.own_thumbnail(call.project, call.user, call.path["tile"]))


def show_guidelines(call: Call) -> dict[str, Any]:
    return {
        "text": guidelines.guideline_text(call.project),
        "examples": [
            {**tile_json(example.tile), "caption": example.caption, "runs": to_runs(example.mask)}
            for example in guidelines.example_tiles(call.project)
        ],
    }


def tile_image(call: Call) -> Response:
    tile = tasks.tile_by_id(call.project, call.path["tile"])
    is_versioned = image_url(tile).endswith(f"?v={call.query.get('v')}")
    caching = UNCHANGING if is_versioned else "no-store"
    return FileResponse(call.project.tile_path(tile.content_hash), headers={"Cache-Control": caching})


def before_image(call: Call) -> Response:
    before = tasks.before_tile(call.project, call.path["tile"])
    # Any other picture than the one asked for would be shown under the wrong date.
    if before is None or not before_url(call.path["tile"], before).endswith(f"?v={call.query.get('v')}"):
        raise NotFound("The project no longer has that picture from before the storm. Reload the page.")
    return FileResponse(call.project.tile_path(before.content_hash), headers={"Cache-Control": UNCHANGING})


def labeling_routes(site: Site) -> list[Route]:
    return [
        api_route(site, "POST", "claims", claim),
        api_route(site, "POST", "answers", submit, max_bytes=MAX_MASK_BODY_BYTES),
        api_route(site, "PUT", "drafts/{tile:int}", save_draft, max_bytes=MAX_MASK_BODY_BYTES),
        api_route(site, "GET", "tasks/{tile:int}", reopen),
        api_route(site, "GET", "progress", progress),
        api_route(site, "GET", "history", history),
        api_route(site, "GET", "history/{tile:int}/thumbnail", own_thumbnail, is_file=True),
        api_route(site, "GET", "guidelines", show_guidelines),
        api_route(site, "GET", "tiles/{tile:int}/image", tile_image, is_file=True),
        api_route(site, "GET", "tiles/{tile:int}/before", before_image, is_file=True),
    ]
