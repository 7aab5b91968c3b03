"""Correcting a flight: its name, its date, and whether it shows the ground before the storm."""

import datetime
from collections.abc import Sequence

from consensus.errors import DebrislabError, Outdated
from db.engines.store import Session, in_chunks
from db.mending import deleting
from db.mending.contents import BeforeKey, Contents, contents_of
from db.schema.names import clean_name, name_key
from db.schema.tables import BeforeTile, Flight, Step
from db.schema.vocabulary import Split, StepKind
from db.tiles.flights import get_flight, labelled_flights, list_flights
from db.tiles.records import NewTile, cell_origin, store_tile
from debrislab.ingest.sources import flight_sources
from debrislab.ingest.tile_storing import cell_stem
from debrislab.labeling.submitting import adopt_waiting_answers
from debrislab.mending.listing import one_flight
from debrislab.mending.plans import FlightChange, FlightFacts
from debrislab.mending.recording import CHANGED, Author
from debrislab.mending.removal_plans import count_maps, maps_folder
from debrislab.mending.taking_out import in_small_chunks, take_out
from debrislab.messages.counting import counted
from debrislab.project.opening import OpenProject
from debrislab.rounds.choosing import fill_round
from debrislab.splits.assigning import Splitter
from debrislab.splits.guarding import Guard
from debrislab.splits.known_ground import grid_of
from imagery.files.atomic import remove_whole
from imagery.ingest import Grid, parse_date
from imagery.progress import Progress, silent


def facts_of(flight: Flight) -> FlightFacts:
    return FlightFacts(name=flight.name, date=flight.date, is_before=flight.is_before)


def plan_flight_change(
    project: OpenProject,
    event: str,
    flight: str | None,
    *,
    name: str | None = None,
    date: str | datetime.date | None = None,
    before: bool | None = None,
) -> FlightChange:
    """What is None stays as it is. The date "none" leaves it undated."""
    with project.store.read() as session:
        found = one_flight(session, event, flight)
        after = FlightFacts(
            name=found.name if name is None else clean_name(name, "flight"),
            date=found.date if date is None else _day(date),
            is_before=found.is_before if before is None else before,
        )
        _require_free_name(session, found, after.name)
        contents = contents_of(session, [found.id]) if after.is_before != found.is_before else None
    if after == facts_of(found):
        raise DebrislabError(f"Nothing changes: flight '{found.name}' is so already.")
    if contents and after.is_before:
        _require_fit_for_before(project, found, contents)
    elif contents:
        _require_own_side(project, found)
    return FlightChange(
        event=found.event.name,
        flight_id=found.id,
        before=facts_of(found),
        after=after,
        tiles=len(contents.tiles) + len(contents.before) if contents else 0,
        maps=count_maps(project, [found.id]) if contents else 0,
    )


def plan_becoming(project: OpenProject, event: str, flight: str, facts: FlightFacts) -> FlightChange:
    return plan_flight_change(
        project, event, flight, name=facts.name, date=facts.date or "none", before=facts.is_before
    )


def _day(date: str | datetime.date) -> datetime.date | None:
    if isinstance(date, datetime.date):
        return date
    try:
        return None if date.strip().lower() == "none" else parse_date(date)
    except DebrislabError:
        raise DebrislabError(
            f"{date!r} is no date of a flight. Write it as YYYY-MM-DD, such as 2022-09-30."
        ) from None


def change_flight(
    project: OpenProject, shown: FlightChange, author: Author, progress: Progress = silent
) -> Step:
    """The flight itself changes last, so that a change that was stopped is finished by asking again."""
    after = shown.after
    if plan_becoming(project, shown.event, shown.before.name, after) != shown:
        raise Outdated(CHANGED)
    with project.store.read() as session:
        flight = get_flight(session, shown.flight_id)
        others = [one for one in labelled_flights(session, flight.event_id) if one.id != flight.id]
        contents = contents_of(session, [flight.id]) if shown.moves_tiles else None
    if contents:
        flight.name, flight.is_first = (
            after.name,
            not (after.is_before or any(one.is_first for one in others)),
        )
        if after.is_before:
            _require_fit_for_before(project, flight, contents)
            remove_whole(maps_folder(project, flight.id))
            _make_before_tiles(project, contents, progress)
        else:
            _make_tiles(project, flight, contents.before, progress)
    with project.store.write() as session:
        stored = get_flight(session, flight.id)
        if facts_of(stored) != shown.before:
            raise Outdated(CHANGED)
        _require_free_name(session, stored, after.name)
        stored.name, stored.name_key, stored.date = after.name, name_key(after.name), after.date
        stored.is_before, stored.is_first = after.is_before, flight.is_first
        details = shown.model_dump(mode="json", include={"event", "flight_id", "before", "after"})
        step = author.record(session, StepKind.FLIGHT, shown.tiles, **details)
    if contents:
        adopt_waiting_answers(project)
        fill_round(project)
    return step


def _require_free_name(session: Session, flight: Flight, name: str) -> None:
    for other in list_flights(session, flight.event_id):
        if other.name_key == name_key(name) and other.id != flight.id:
            raise DebrislabError(
                f"Event '{flight.event.name}' has a flight '{other.name}' already. Choose another name."
            )


def _require_fit_for_before(project: OpenProject, flight: Flight, contents: Contents) -> None:
    if contents.work.tiles:
        raise DebrislabError(
            f"People have worked on {counted(contents.work.tiles, 'tile')} of flight '{flight.name}', and a "
            "before flight holds no labels. To give them up, remove it with `debrislab event remove`, which "
            "writes a backup, and ingest it as a before flight."
        )
    if not grid_of(flight.event) or not all(
        one.source.georeferenced for one in flight_sources(project, flight.id)
    ):
        raise DebrislabError(
            f"Flight '{flight.name}' has plain images, which can't show a tile's ground before the storm. "
            "Remove those files first."
        )


def _require_own_side(project: OpenProject, flight: Flight) -> None:
    guard, grid = Guard(project, [flight.event], flight.event.is_test), grid_of(flight.event)
    for one in flight_sources(project, flight.id):
        for area in one.areas or [None]:
            guard.admit(one.source, grid, area, flight.event.tile_meters or 0)


def _make_before_tiles(project: OpenProject, contents: Contents, progress: Progress) -> None:
    def move(session: Session, tile_ids: Sequence[int]) -> None:
        tiles = deleting.tiles_with_ids(session, tile_ids)
        if any(tile.cell_column is None for tile in tiles):
            raise DebrislabError("The flight has plain images, which can't show the ground before the storm.")
        columns = BeforeTile.__table__.columns.keys()
        for tile in tiles:
            session.merge(BeforeTile(**{column: getattr(tile, column) for column in columns}))
        take_out(session, tiles, contents, {})

    for done, tile_ids in enumerate(chunks := in_chunks(contents.tiles)):
        progress("Moving tiles", done, len(chunks))
        project.store.in_turns(in_small_chunks(tile_ids), move)


def _make_tiles(project: OpenProject, flight: Flight, keys: Sequence[BeforeKey], progress: Progress) -> None:
    def move(session: Session, tile: NewTile) -> None:
        store_tile(session, tile)
        for old in deleting.before_tiles_at(
            session, [(flight.id, tile.cell_column or 0, tile.cell_row or 0)]
        ):
            session.delete(old)

    grid = grid_of(flight.event)
    assert grid is not None
    with project.store.read() as session:
        tiles = [_as_new_tile(flight, grid, tile) for tile in deleting.before_tiles_at(session, keys)]
    for done, some in enumerate(
        chunks := in_chunks(Splitter(project, flight.event, grid).with_splits(tiles))
    ):
        progress("Moving tiles", done, len(chunks))
        project.store.in_turns(some, move)


def _as_new_tile(flight: Flight, grid: Grid, tile: BeforeTile) -> NewTile:
    cell = tile.cell_column, tile.cell_row
    longitude, latitude = grid.lonlat(*cell)
    return NewTile(
        **{column: getattr(tile, column) for column in BeforeTile.__table__.columns.keys()},  # noqa: SIM118
        event_id=flight.event_id,
        stem=cell_stem(flight, cell),
        origin=cell_origin(*cell),
        longitude=longitude,
        latitude=latitude,
        block=grid.split_key(*cell),
        split=Split.TRAIN,
        meters_per_pixel=grid.tile_meters / tile.width,
    )
