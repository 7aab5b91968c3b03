"""An event's roads: the one file that a lead gave it, and the tiles under a map's worst stretches."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import shapely

from consensus.errors import DebrislabError
from db.schema.tables import Flight
from db.tiles.rounds import CellArea, pool_tile_ids
from debrislab.jobs.context import JobContext
from debrislab.jobs.requests import MapEvent
from debrislab.maps.events.layers import LayerShelf, offer_layers
from debrislab.maps.events.results import EventMap
from debrislab.maps.roads.lines import ROADS
from debrislab.maps.roads.passage import MISPLACED_METERS
from debrislab.project.opening import OpenProject
from debrislab.rounds.choosing import add_tiles
from imagery.layers import SUFFIXES, LayerFile


@dataclass(frozen=True)
class SentRoads:
    tiles: int
    """How many joined the round."""
    step: int | None
    """In the history, if any did."""


def stored_roads(project: OpenProject, event_id: int) -> LayerFile | None:
    return next(reversed(LayerShelf(project, event_id, ROADS).files()), None)


def offer_roads(project: OpenProject, files: Mapping[str, bytes]) -> str:
    if sum(Path(name).suffix.lower() in SUFFIXES for name in files) > 1:
        raise DebrislabError("An event has one file of roads. Give only one, or merge them in a GIS first.")
    return offer_layers(project, files)


def take_roads(context: JobContext, request: MapEvent, event_id: int) -> None:
    """New roads replace the event's earlier ones, once they have been read."""
    if request.new_roads or request.drop_roads or request.roads_layer:
        context.progress("Reading the roads", 0, 0)
        shelf = LayerShelf(context.project, event_id, ROADS)
        going = [file.path.name for file in shelf.files() if request.new_roads or request.drop_roads]
        shelf.update(request.new_roads, [request.roads_layer] if request.roads_layer else [], going)


def send_worst_roads(flight: Flight, made: EventMap) -> SentRoads:
    if not (roads := (made.summary() or {}).get("roads")):
        raise DebrislabError(
            f"Model {made.model_id} has no map of {flight.title} with roads. Make one first."
        )
    journal = add_tiles(made.project, pool_under(made.project, flight, roads["worst"]))
    return SentRoads(len(journal.tile_ids), journal.step_id)


def pool_under(project: OpenProject, flight: Flight, stretches: Iterable[Mapping[str, Any]]) -> list[int]:
    """The pool's tiles wherever these stretches of a summary may lie, in their order."""
    side, cells = flight.event.tile_meters, dict[tuple[int, int], None]()
    assert side, "Only an event on a grid has a map."
    for stretch in stretches:
        reach = stretch["width_m"] / 2 + MISPLACED_METERS
        ground = shapely.LineString(stretch["line"]).buffer(reach, cap_style="flat")
        if ground.is_empty:
            continue
        west, south, east, north = (math.floor(at / side) for at in ground.bounds)
        for column, row in product(range(west, east + 1), range(south, north + 1)):
            if ground.intersects(
                shapely.box(column * side, row * side, (column + 1) * side, (row + 1) * side)
            ):
                cells[column, row] = None
    with project.store.read() as session:
        areas = (CellArea((column, column), (row, row)) for column, row in cells)
        return [tile_id for area in areas for tile_id in pool_tile_ids(session, flight.id, area)]
