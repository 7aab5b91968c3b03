"""The routes of the lead's review desk. The guard keeps annotators out of api/lead/."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from starlette.responses import Response
from starlette.routing import Route

from db.column_types import ID_LIMIT
from db.review.shelves import ReviewFilter, Shelf
from db.schema.vocabulary import ReviewReason
from debrislab.project import history
from debrislab.review import reviewing, settling
from labeling_app.server.api import MAX_MASK_BODY_BYTES, Call, api_route
from labeling_app.server.review_json import queue_item_json, review_json
from labeling_app.server.site import Site
from labeling_app.server.thumbnails import thumbnail_response

MAX_LISTED = 2000
Id = Annotated[int, Field(ge=1, lt=ID_LIMIT)]
Kind = Literal[
    "split_vote", "lone_region", "low_or_high", "blank_differs", "model_differs", "flagged", "reopened"
]


class QueueRequest(BaseModel):
    shelf: Shelf = Shelf.WAITING
    event: Id | None = None
    flight: Id | None = None
    round: Id | None = None
    people: list[Id] = Field(default=[], max_length=2)
    kind: Kind | None = None
    count: int = Field(ge=1, le=MAX_LISTED)


class Orders(BaseModel):
    orders: list[settling.Order] = Field(max_length=MAX_LISTED)


def list_queue(call: Call) -> dict[str, Any]:
    asked = call.body_as(QueueRequest)
    reason = ReviewReason[asked.kind.upper()] if asked.kind else None
    wanted = ReviewFilter(asked.shelf, asked.event, asked.round, asked.people, reason, asked.flight)
    tiles, total = reviewing.review_queue(call.project, wanted, asked.count)
    return {"items": [queue_item_json(tile, basis) for tile, basis in tiles], "total": total}


def show_tile(call: Call) -> dict[str, Any]:
    review = reviewing.review_tile(call.project, call.user, call.path["tile"])
    return review_json(review)


def thumbnail(call: Call) -> Response:
    return thumbnail_response(reviewing.thumbnail(call.project, call.path["tile"]))


def carry_out(call: Call) -> dict[str, Any]:
    orders = call.body_as(Orders).orders
    outcome = settling.carry_out(call.project, call.user, orders)
    made_gold = {order.tile for order in orders if order.action == "gold"} & set(outcome.done)
    return {**asdict(outcome), "no_checks": reviewing.count_useless_as_checks(call.project, made_gold)}


def undo_step(call: Call) -> dict[str, Any]:
    if reviewing.is_undone(call.project, call.path["step"]):
        return {"tiles": 0, "kept": 0, "already": True}
    undone = history.undo_step(call.project, call.path["step"], call.user.id)
    return {"tiles": undone.step.tiles, "kept": undone.kept_tiles, "already": False}


def review_routes(site: Site) -> list[Route]:
    return [
        api_route(site, "POST", "lead/queue", list_queue),
        api_route(site, "GET", "lead/tiles/{tile:int}", show_tile),
        api_route(site, "GET", "lead/tiles/{tile:int}/thumbnail", thumbnail, is_file=True),
        api_route(site, "POST", "lead/orders", carry_out, max_bytes=MAX_MASK_BODY_BYTES),
        api_route(site, "POST", "lead/steps/{step:int}/undo", undo_step),
    ]
