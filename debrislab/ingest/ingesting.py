"""Turning imagery into the project's tiles."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from consensus.errors import DebrislabError
from db.engines.store import Session
from db.history.sweeps import catch_up
from db.schema.tables import Flight
from db.tiles import events
from db.tiles.flights import ensure_flight
from db.tiles.records import Stored
from debrislab.ingest.options import IngestOptions, IngestResult
from debrislab.ingest.sources import Ingested, record_sources, recorded_sources
from debrislab.ingest.tile_storing import store_tiles
from debrislab.labeling.submitting import adopt_waiting_answers
from debrislab.project.opening import OpenProject
from debrislab.rounds.choosing import fill_round
from imagery import ingest as cutting
from imagery.ingest import Bbox, CutReport, CutTile, Given, Grid, Location, Mosaic, Source
from imagery.ingest.bbox import WORLD
from imagery.ingest.tiles import check_tile_meters
from imagery.progress import Progress, silent

DEFAULT_TILE_METERS = 50.0


Keep = Callable[[Session, IngestResult], None]
"""Gets the result so far, in the transaction that makes it true."""


def ingest(
    project: OpenProject,
    locations: Sequence[Given],
    options: IngestOptions,
    progress: Progress = silent,
    keep: Keep = lambda session, result: None,
) -> IngestResult:
    """A bad file is named among the result's problems, and the rest go in."""
    if options.tile_meters is not None:
        check_tile_meters(options.tile_meters)
    bbox = None if options.bbox is None else Bbox.parse(options.bbox)
    with project.store.write() as session:
        event = events.ensure_event(session, options.event, as_test=options.as_test)
        flight = ensure_flight(session, event, options.flight, is_before=options.before)
    run = _Ingest(project, flight, options, bbox, progress, keep)
    try:
        run.take(locations)
    finally:
        adopt_waiting_answers(project)
        run.result.joined_round = fill_round(project)
        with project.store.write() as session:
            events.drop_if_empty(session, event.id)
            keep(session, run.result)
    return run.result


class _Ingest:
    def __init__(
        self,
        project: OpenProject,
        flight: Flight,
        options: IngestOptions,
        bbox: Bbox | None,
        progress: Progress,
        keep: Keep,
    ) -> None:
        event, self.flight = flight.event, flight
        self.project, self.event, self.progress, self.keep = project, event, progress, keep
        self.options, self.bbox = options, bbox
        self.result, self.report = IngestResult(event.name), CutReport()
        self.tile_meters = options.tile_meters or event.tile_meters or DEFAULT_TILE_METERS
        self.grid = Grid(event.epsg, event.tile_meters) if event.epsg and event.tile_meters else None
        recorded = recorded_sources(project)
        self.earlier = {one.source.sha256: one for one in recorded if one.flight.id == flight.id}
        self.in_other_events = [one for one in recorded if one.flight.id != flight.id]

    def take(self, locations: Sequence[Given]) -> None:
        if self.grid and self.grid.tile_meters != self.tile_meters:
            raise DebrislabError(
                f"Event '{self.event.name}' is cut into {self.grid.tile_meters:g} m tiles. "
                "Leave out --tile-meters, or ingest under a new event name."
            )
        opened, self.result.problems = cutting.open_sources(
            locations,
            crs=self.options.crs,
            gsd=self.options.gsd,
            bbox=self.bbox,
            tile_meters=self.tile_meters,
            earlier=[one.source for one in self.earlier.values()],
            progress=self.progress,
        )
        self._start_over_if_corrected(opened)
        self._follow_moves(opened)
        sources = self._sources_to_cut(opened)
        if self.options.as_test and not self.event.is_test and (sources or self.result.known_files):
            # Only now that a file has proved usable: a mistyped command must not change the event.
            with self.project.store.write() as session:
                events.make_test_set(session, self.event.id)
                self._tell_of_change(session, "The event's earlier tiles are now test tiles too.")
            catch_up(self.project.store)
            self.event.is_test = True
        self._take_georeferenced([source for source in sources if source.georeferenced])
        self._take_plain([source for source in sources if not source.georeferenced])
        self._conclude(sources)

    def _conclude(self, sources: Sequence[Source]) -> None:
        result = self.result
        result.under_covered = self.report.left_out
        result.problems += self.report.failures.values()
        result.notes += map(_missing_note, self.report.missing)
        if result.tiles or result.problems:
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

    def _start_over_if_corrected(self, sources: Sequence[Source]) -> None:
        """A wrong --crs, --gsd or sidecar shows only in the tiles. Until one is opened, it can be fixed."""
        corrected = next(filter(self._is_corrected, sources), None)
        if corrected is None:
            return
        all_given = self.earlier.keys() <= {source.sha256 for source in sources}
        if not (all_given and events.clear_if_unopened(self.project.store, self.event.id)):
            raise DebrislabError(
                f"{corrected.path} was ingested with another --crs, --gsd or sidecar. To correct that, "
                f"ingest all the files of event '{self.event.name}' together, "
                "before anyone opens a tile of it."
            )
        self.grid, self.earlier = None, {}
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
        # Without either, it may be a copy that lacks its sidecars, or a plain image given without --gsd.
        in_place = (
            source.georeferenced and isinstance(source.path, Path) and source.path.resolve() == old.path
        )
        if in_place and not source.is_masked_like(old):
            return True
        return bool(in_place or self.options.crs or self.options.gsd) and not source.lies_like(old)

    def _follow_moves(self, sources: Sequence[Source]) -> None:
        """Known files that cannot be read where they are recorded are read where they are given."""
        moved = {}
        for source in sources:
            if (old := self.earlier.get(source.sha256)) and not old.source.can_be_read():
                here = replace(old.source, path=source.path, version=source.version)
                moved[source.sha256] = replace(old, source=here)
        self.earlier |= moved
        record_sources(self.project, moved.values())

    def _sources_to_cut(self, sources: Sequence[Source]) -> list[Source]:
        to_cut: dict[str, Source] = {}
        for source in sources:
            old = self.earlier.get(source.sha256)
            finished = old and any(area.covers(self.bbox or WORLD) for area in old.finished)
            try:
                if finished or source.sha256 in to_cut:
                    self.result.known_files += 1
                elif self._admit(source):
                    to_cut[source.sha256] = old.source if old else source
            except DebrislabError as error:
                self.result.problems.append(str(error))
        return list(to_cut.values())

    def _admit(self, source: Source) -> bool:
        """Whether it has a cell to give. The first file that has one settles the event's grid."""
        grid = self.grid or (cutting.grid_for(source, self.tile_meters) if source.georeferenced else None)
        if grid and source.georeferenced:
            cutting.check_fits(source, grid)
            if self.bbox and not Mosaic(grid, [source]).cells(self.bbox):
                return False
        for other in self.in_other_events:
            if source.sha256 == other.source.sha256 or source.is_copy_of(other.source):
                raise DebrislabError(
                    f"{source.path} is already in event '{other.event.name}'. The same ground in two events "
                    "would be labelled twice, and could be in both train and test."
                )
        self.grid = grid
        return True

    def _take_georeferenced(self, sources: Sequence[Source]) -> None:
        if not sources or self.grid is None:
            return
        with self.project.store.write() as session:
            events.fix_grid(session, self.event.id, self.grid.epsg, self.grid.tile_meters)
        earlier = [one.source for one in self.earlier.values() if one.source.georeferenced]

        def unreadable() -> set[str]:
            missing, failures = self.report.missing, self.report.failures
            return {source.sha256 for source in earlier if source.path in missing or source.path in failures}

        finished = {sha256: one.finished for sha256, one in self.earlier.items()}
        cut = cutting.cut_cells(
            self.grid, sources, earlier, self.report, self.progress, bbox=self.bbox, cut_before=finished
        )
        self._store(self.grid, cut, unreadable)
        # Border cells that a missing neighbour left incomplete are cut again once it is given too.
        self._record(sources, finished=not unreadable())

    def _take_plain(self, sources: Sequence[Source]) -> None:
        cut = (tile for done in range(len(sources)) for tile in self._cut_plain(sources, done))
        self._store(None, cut)
        self._record(sources, finished=True)

    def _store(
        self, grid: Grid | None, cut: Iterable[CutTile], unreadable: Callable[[], Collection[str]] = tuple
    ) -> None:
        def keep(session: Session, outcomes: list[Stored]) -> None:
            self.keep(session, replace(self.result, tiles=self.result.tiles + Counter(outcomes)))

        self.result.tiles.update(store_tiles(self.project, self.flight, grid, cut, unreadable, keep))

    def _cut_plain(self, sources: Sequence[Source], done: int) -> Iterator[CutTile]:
        def show(*_: object) -> None:
            """One bar for all the files, which also lets a large image be cancelled."""
            self.progress("Cutting plain images", done, len(sources))

        show()
        try:
            yield from cutting.cut_plain(sources[done], self.tile_meters, self.report, show)
        except DebrislabError as error:
            self.report.failures[sources[done].path] = str(error)

    def _record(self, sources: Sequence[Source], *, finished: bool) -> None:
        """Only after all their tiles are stored: an interrupted ingest then carries on when run again."""
        records = [
            self.earlier.get(source.sha256) or Ingested(self.flight, source)
            for source in sources
            if source.path not in self.report.failures
        ]
        record_sources(self.project, [one.with_area(self.bbox or WORLD, finished) for one in records])


def _missing_note(location: Location) -> str:
    if isinstance(location, Path):
        fault = "has moved or changed since it was ingested"
    else:
        fault = "is read only when it is given on the command line"
    return f"{location} {fault}. To complete the cells on its border, ingest it together with its neighbours."
