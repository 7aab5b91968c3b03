"""Turning imagery into the project's tiles. Nothing is stored until all that may be asked is settled."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from consensus.errors import DebrislabError
from db.engines.store import Session
from db.schema.names import clean_name
from db.schema.tables import Flight
from db.tiles import events
from db.tiles.flights import add_flight, get_flight, list_flights
from debrislab.ingest.filling import Filling
from debrislab.ingest.flight_choice import WhichFlight, days_of, likely_target, target_of
from debrislab.ingest.options import IngestOptions, IngestResult, Keep, Question
from debrislab.ingest.questions import as_question, check_against_flight
from debrislab.ingest.sources import Ingested, record_sources, recorded_sources
from debrislab.labeling.submitting import adopt_waiting_answers
from debrislab.messages.counting import counted
from debrislab.project.opening import OpenProject
from debrislab.rounds.choosing import fill_round
from debrislab.splits.guarding import Guard
from imagery import ingest as cutting
from imagery.ingest import Bbox, Given, Grid, Mosaic, SeveralMoments, Source
from imagery.ingest.bbox import WORLD
from imagery.ingest.tiles import check_tile_meters
from imagery.progress import Progress, silent

DEFAULT_TILE_METERS = 50.0
SURVEY_PAUSE_DAYS = 7
"""Files that were flown longer than this from all of a flight's days may be of another."""


def ingest(
    project: OpenProject,
    locations: Sequence[Given],
    options: IngestOptions,
    progress: Progress = silent,
    keep: Keep = lambda session, result: None,
) -> IngestResult:
    """A bad file is named among the result's problems, and the rest go in."""
    run = _Ingest(project, options, progress, keep)
    try:
        run.take(locations)
    except (SeveralMoments, WhichFlight) as error:
        question = as_question(error, len(run.sources)) if isinstance(error, SeveralMoments) else Question()
        run.result = IngestResult(run.result.event, problems=run.result.problems, question=question)
        raise
    finally:
        if run.has_begun:
            adopt_waiting_answers(project)
            run.result.joined_round += fill_round(project)
        with project.store.write() as session:
            if run.event:
                events.drop_if_empty(session, run.event.id)
            keep(session, run.result)
    return run.result


class _Ingest:
    def __init__(self, project: OpenProject, options: IngestOptions, progress: Progress, keep: Keep) -> None:
        if options.tile_meters is not None:
            check_tile_meters(options.tile_meters)
        self.project, self.options, self.progress, self.keep = project, options, progress, keep
        self.bbox = None if options.bbox is None else Bbox.parse(options.bbox)
        self.date = None if options.date is None else cutting.parse_date(options.date)
        self.bands = None if options.bands is None else cutting.parse_bands(options.bands)
        name = clean_name(options.event, "event")
        with project.store.read() as session:
            self.event = event = events.find_event(session, name)
            self.flights = list_flights(session, event.id) if event else []
        events.require_side(event, as_test=options.as_test)
        self.guard = Guard(project, [event] if event else [], event.is_test if event else options.as_test)
        self.result = IngestResult(event.name if event else name)
        self.tile_meters = options.tile_meters or (event and event.tile_meters) or DEFAULT_TILE_METERS
        self.grid = (
            Grid(event.epsg, event.tile_meters) if event and event.epsg and event.tile_meters else None
        )
        recorded = recorded_sources(project)
        self.in_event = [one for one in recorded if event and one.event.id == event.id]
        self.in_other_events = [one for one in recorded if not event or one.event.id != event.id]
        self.target = likely_target(self.flights, options)
        self.earlier: dict[str, Ingested] = {}
        self.sources: list[Source] = []
        self.has_begun = False

    def take(self, locations: Sequence[Given]) -> None:
        if self.grid and self.grid.tile_meters != self.tile_meters:
            raise DebrislabError(
                f"Event '{self.result.event}' is cut into {self.grid.tile_meters:g} m tiles. "
                "Leave out --tile-meters, or remove the event with `debrislab event remove` and ingest "
                "all its files again."
            )
        opened = self._open(locations)
        if (target := target_of(opened, self.flights, self.in_event, self.options)).name != self.target.name:
            self.target = target
            opened = self._open(locations, opened)
        corrected = self._forget_if_corrected(opened)
        moved = self._follow_moves(opened)
        self.sources = sources = self._sources_to_cut(opened)
        self._check_one_moment(sources, corrected)
        if not (sources or self.result.known_files):
            return  # A mistyped command must not change the event.
        if corrected:
            self._clear_flight(corrected)
        record_sources(self.project, moved)
        flight = self._begin(sources)
        filling = Filling(
            self.project,
            flight,
            self.earlier,
            self.tile_meters,
            self.bbox,
            self.result,
            self.progress,
            self.keep,
        )
        filling.take(sources, self.grid)
        self._explain_if_nothing_came(sources)

    def _open(self, locations: Sequence[Given], just_read: Sequence[Source] = ()) -> list[Source]:
        """For the target flight, whose earlier files can outrank these, or set their brightness."""
        self.earlier = {one.source.sha256: one for one in self.in_event if self.target.holds(one)}
        self.result.notes = []
        opened, self.result.problems = cutting.open_sources(
            locations,
            crs=self.options.crs,
            gsd=self.options.gsd,
            bbox=self.bbox,
            tile_meters=self.tile_meters,
            earlier=[one.source for one in self.earlier.values()],
            known=[*(one.source for one in self.in_event), *just_read],
            date=self.date,
            bands=self.bands,
            note=self.result.notes.append,
            progress=self.progress,
        )
        return opened

    def _forget_if_corrected(self, sources: Sequence[Source]) -> Source | None:
        """A wrong option or sidecar shows only in the tiles. Until one is opened, it can be fixed."""
        corrected = next(filter(self._is_corrected, sources), None)
        if corrected is None:
            return None
        if not self.earlier.keys() <= {source.sha256 for source in sources}:
            raise self._cannot_correct(corrected)
        self.earlier = {}
        if len(self.flights) == 1:
            self.grid = None
        return corrected

    def _cannot_correct(self, source: Source) -> DebrislabError:
        return DebrislabError(
            f"{source.path} was ingested with another band order, --crs, --gsd or sidecar. To correct that, "
            f"ingest all the files of flight '{self.target.name}' of event '{self.result.event}' together, "
            "before anyone opens a tile of it. After that, remove it with `debrislab event remove`, "
            "and ingest it again."
        )

    def _clear_flight(self, corrected: Source) -> None:
        if not (self.target.stored and events.clear_if_unopened(self.project.store, self.target.stored.id)):
            raise self._cannot_correct(corrected)
        with self.project.store.write() as session:
            self._tell_of_change(
                session, "Its earlier tiles were removed, to be cut again where they belong."
            )

    def _tell_of_change(self, session: Session, note: str) -> None:
        self.result.event_changed = True
        self.result.notes.append(note)
        self.keep(session, self.result)

    def _is_corrected(self, source: Source) -> bool:
        if source.sha256 not in self.earlier:
            return False
        old = self.earlier[source.sha256].source
        if self.bands and source.colours != old.colours:
            return True
        # Without either, it may be a copy that lacks its sidecars, or a plain image given without --gsd.
        in_place = (
            source.georeferenced and isinstance(source.path, Path) and source.path.resolve() == old.path
        )
        if in_place and not source.is_masked_like(old):
            return True
        return bool(in_place or self.options.crs or self.options.gsd) and not source.lies_like(old)

    def _follow_moves(self, sources: Sequence[Source]) -> list[Ingested]:
        """Known files that cannot be read where they are recorded are read where they are given."""
        moved = {}
        for source in sources:
            if (old := self.earlier.get(source.sha256)) and not old.source.can_be_read():
                here = replace(old.source, path=source.path, version=source.version)
                moved[source.sha256] = replace(old, source=here)
        self.earlier |= moved
        return list(moved.values())

    def _sources_to_cut(self, sources: Sequence[Source]) -> list[Source]:
        to_cut: dict[str, Source] = {}
        elsewhere = [*self.in_other_events, *(one for one in self.in_event if not self.target.holds(one))]
        passed_over: dict[Source, Ingested] = {}
        for source in sources:
            old = self.earlier.get(source.sha256)
            finished = old and any(area.covers(self.bbox or WORLD) for area in old.finished)
            try:
                if finished or source.sha256 in to_cut:
                    self.result.known_files += 1
                elif not self._has_a_cell(source):
                    continue
                elif other := next((one for one in elsewhere if _is_same(source, one.source)), None):
                    self._require_in_event(source, other)
                    passed_over[source] = other
                else:
                    grid = self._grid_for(source)
                    if not self.target.is_before:
                        self.guard.admit(source, grid, self.bbox, self.tile_meters)
                    self.grid = grid
                    to_cut[source.sha256] = old.source if old else source
            except DebrislabError as error:
                self.result.problems.append(str(error))
        # A folder may hold the files of the event's other flights too. Given alone, they were meant to move.
        if (self.options.flight is not None or self.options.before) and not (
            to_cut or self.result.known_files
        ):
            self.result.problems += [
                f"{source.path} is already in flight '{other.flight.name}', and a file is of one flight. "
                "To move it, first remove it from there with `debrislab event remove`."
                for source, other in passed_over.items()
            ]
        else:
            self.result.known_files += len(passed_over)
            self.result.notes += _notes_on_other_flights(list(passed_over.values()))
        return list(to_cut.values())

    def _grid_for(self, source: Source) -> Grid | None:
        """The first file that is admitted settles the event's grid."""
        return self.grid or (self.guard.grid_for(source, self.tile_meters) if source.georeferenced else None)

    def _has_a_cell(self, source: Source) -> bool:
        if source.georeferenced and (grid := self._grid_for(source)):
            cutting.check_fits(source, grid)
            return not self.bbox or bool(Mosaic(grid, [source]).cells(self.bbox))
        if self.target.is_before:
            raise DebrislabError(
                f"{source.path} is a plain image, so it can't show a tile's ground before the storm. "
                "Give georeferenced imagery, such as GeoTIFFs."
            )
        return True

    def _require_in_event(self, source: Source, other: Ingested) -> None:
        if not self.event or other.event.id != self.event.id:
            raise DebrislabError(
                f"{source.path} is already in event '{other.event.name}', and a file is of one event. "
                "Correct that event's name with `debrislab event rename`, or its split with "
                "`debrislab event split`. To move the file, or to cut it otherwise, first remove it with "
                "`debrislab event remove`."
            )

    def _check_one_moment(self, sources: Sequence[Source], corrected: Source | None) -> None:
        """What an earlier run began was settled then."""
        new = [
            source
            for source in sources
            if source.georeferenced
            and not (
                (old := self.earlier.get(source.sha256))
                and any(area.covers(self.bbox or WORLD) for area in old.asked)
            )
        ]
        if new and self.grid and not self.options.one_flight:
            flight, earlier = None if corrected else self.target.stored, self.earlier.values()
            check_against_flight(
                self.project,
                flight,
                self.grid,
                new,
                [one.source for one in earlier],
                self.bbox,
                self.progress,
            )

    def _begin(self, sources: Sequence[Source]) -> Flight:
        with self.project.store.write() as session:
            self.event = event = events.ensure_event(session, self.result.event, as_test=self.options.as_test)
            if stored := self.target.stored:
                flight = get_flight(session, stored.id)
            else:
                flight = add_flight(session, event, self.target.name, is_before=self.target.is_before)
            self._date(flight, sources)
            if self.grid:
                events.fix_grid(session, event.id, self.grid.epsg, self.grid.tile_meters)
            self.result.flight = None if flight.is_first and len(self.flights) < 2 else flight.name
            self.result.is_before = flight.is_before
        self.has_begun = True
        return flight

    def _date(self, flight: Flight, sources: Sequence[Source]) -> None:
        """By its first day, unless a lead has given it another."""
        days = days_of(flight, self.in_event)
        new = sorted(filter(None, [self.date, *(source.flown for source in sources)]))
        recorded = [day for one in self.earlier.values() if (day := one.source.flown)]
        if (
            new
            and days
            and min(abs(day - other).days for day in set(new) for other in days) > SURVEY_PAUSE_DAYS
        ):
            self.result.notes.append(
                f"These files are of {new[0]}, and joined flight '{flight.name}' of {min(days)}. "
                "If they are of another flight, remove them with `debrislab event remove`, and add them "
                "under its name."
            )
        elif flight.date in (None, min(recorded, default=None)):
            flight.date = min([*recorded, *new], default=None)

    def _explain_if_nothing_came(self, sources: Sequence[Source]) -> None:
        result = self.result
        if result.tiles or result.cut_before or result.problems:
            return
        is_rest = self.bbox is None and all(source.sha256 in self.earlier for source in sources)
        if is_rest or not result.under_covered:
            result.known_files += len(sources)
        elif any(source.georeferenced for source in sources):
            remedy = "Check --bbox" if self.bbox else "Try a smaller --tile-meters"
            result.problems.append(
                f"No tile was made: the imagery covers less than half of every {self.tile_meters:g} m cell "
                f"it touches. {remedy}, or add the neighbouring files."
            )
        else:
            result.problems.append("No tile was made: the images are mostly transparent, or no data.")


def _is_same(source: Source, other: Source) -> bool:
    return source.sha256 == other.sha256 or source.is_copy_of(other)


def _notes_on_other_flights(passed_over: Sequence[Ingested]) -> list[str]:
    notes = []
    for name in dict.fromkeys(one.flight.name for one in passed_over):
        files = [one for one in passed_over if one.flight.name == name]
        rest = "" if all(one.is_finished for one in files) else " To finish cutting them, ingest them alone."
        notes.append(f"Left in flight '{name}': {counted(len(files), 'file')}.{rest}")
    return notes
