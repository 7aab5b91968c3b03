"""Turning imagery into the project's tiles."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from consensus.errors import DebrislabError
from db import events
from db.tables import Event
from db.tiles import Stored
from imagery import ingest as cutting
from imagery.ingest import CutReport, CutTile, Grid, Source
from imagery.ingest.tiles import check_tile_meters
from imagery.progress import Progress, silent
from labeling_app.workflows.choosing import fill_round
from labeling_app.workflows.project import Project
from labeling_app.workflows.tile_storing import store_tiles
from labeling_app.workflows.wording import counted

DEFAULT_TILE_METERS = 50.0


@dataclass(frozen=True)
class IngestOptions:
    event: str
    as_test: bool = False
    tile_meters: float | None = None
    gsd: float | None = None
    crs: str | None = None


@dataclass
class IngestResult:
    tiles: Counter[Stored] = field(default_factory=Counter)
    known_files: int = 0
    under_covered: int = 0
    joined_round: int = 0
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def summary(self) -> str:
        details = {
            "Already in the project: {}.": (self.known_files, "file"),
            "Completed or sharpened by the new imagery: {}.": (self.tiles["improved"], "tile"),
            "Left as they were, because people have opened them or a source is missing: {}.": (
                self.tiles["kept"],
                "tile",
            ),
            "Left out, as under half covered: {}.": (self.under_covered, "cell"),
            "Joined the open round: {}.": (self.joined_round, "tile"),
        }
        lines = [line.format(counted(*amount)) for line, amount in details.items() if amount[0]]
        return "\n".join([f"Added {counted(self.tiles['added'], 'tile')}.", *lines, *self.notes])


def ingest(
    project: Project, paths: Sequence[Path], options: IngestOptions, progress: Progress = silent
) -> IngestResult:
    """A bad file is named among the result's problems, and the rest go in."""
    if options.tile_meters is not None:
        check_tile_meters(options.tile_meters)
    with project.store.write() as session:
        event = events.ensure_event(session, options.event, as_test=options.as_test)
    run = _Ingest(project, event, options, progress)
    try:
        run.take(paths)
    finally:
        with project.store.write() as session:
            run.result.joined_round = fill_round(project, session)
            events.drop_if_empty(session, event.id)
    return run.result


class _Ingest:
    def __init__(self, project: Project, event: Event, options: IngestOptions, progress: Progress) -> None:
        self.project, self.event, self.options, self.progress = project, event, options, progress
        self.result, self.report = IngestResult(), CutReport()
        self.tile_meters = options.tile_meters or event.tile_meters or DEFAULT_TILE_METERS
        self.grid = Grid(event.epsg, event.tile_meters) if event.epsg and event.tile_meters else None

    def take(self, paths: Sequence[Path]) -> None:
        if self.grid and self.grid.tile_meters != self.tile_meters:
            raise DebrislabError(
                f"Event '{self.event.name}' is cut into {self.grid.tile_meters:g} m tiles. "
                "Leave out --tile-meters, or ingest under a new event name."
            )
        files, self.result.problems = cutting.find_imagery(paths)
        opened = list(self._open(files))
        self._start_over_if_corrected(opened)
        sources = list(self._new_sources(opened))
        if self.options.as_test and not self.event.is_test and (sources or self.result.known_files):
            # Only now that a file has proved usable: a mistyped command must not change the event.
            with self.project.store.write() as session:
                events.make_test_set(session, self.event.id)
            self.event.is_test = True
            self.result.notes.append("The event's earlier tiles are now test tiles too.")
        self._take_georeferenced([source for source in sources if source.georeferenced])
        self._take_plain([source for source in sources if not source.georeferenced])

        self.result.under_covered = self.report.left_out
        self.result.problems += self.report.failures.values()
        self.result.notes += [
            f"{path} has moved or changed since it was ingested, so it could not help with border cells."
            for path in self.report.missing
        ]
        if sources and not self.result.tiles and not self.result.problems:
            self.result.problems.append(
                f"No tile was made: the imagery covers less than half of every {self.tile_meters:g} m cell "
                "it touches. Add the neighbouring files, or try a smaller --tile-meters."
            )

    def _open(self, files: Sequence[Path]) -> Iterator[Source]:
        for done, path in enumerate(files):
            self.progress("Reading files", done, len(files))
            try:
                yield cutting.open_source(path, crs=self.options.crs, gsd=self.options.gsd)
            except DebrislabError as error:
                self.result.problems.append(str(error))

    def _recorded(self) -> dict[str, tuple[Event, Source]]:
        with self.project.store.read() as session:
            return {
                row.sha256: (row.event, Source.from_record(self.project.folder / row.path, row.record))
                for row in events.list_sources(session)
            }

    def _start_over_if_corrected(self, sources: Sequence[Source]) -> None:
        """A wrong --crs or --gsd shows only in the tiles, so it can be put right until one is opened."""
        before = {
            sha: source for sha, (event, source) in self._recorded().items() if event.id == self.event.id
        }
        corrected = [
            source
            for source in sources
            if (old := before.get(source.sha256))
            and (self.options.crs or self.options.gsd)
            and (old.placement, old.pixel_meters) != (source.placement, source.pixel_meters)
        ]
        if not corrected:
            return
        with self.project.store.write() as session:
            all_given = before.keys() <= {source.sha256 for source in sources}
            if not (all_given and events.clear_if_unopened(session, self.event.id)):
                raise DebrislabError(
                    f"{corrected[0].path} was ingested with another --crs or --gsd. To correct that, ingest "
                    f"all the files of event '{self.event.name}' together, before anyone opens a tile of it."
                )
        self.grid = None
        self.result.notes.append("The event was cut again, with the corrected --crs or --gsd.")

    def _new_sources(self, sources: Sequence[Source]) -> Iterator[Source]:
        recorded, taken, moved = self._recorded(), set(), []
        for source in sources:
            home, old = recorded.get(source.sha256, (self.event, None))
            try:
                if home.id != self.event.id:
                    raise DebrislabError(
                        f"{source.path} is already in event '{home.name}'. The same ground in two events "
                        "would be labelled twice, and could be in both train and test."
                    )
                if old or source.sha256 in taken:
                    self.result.known_files += 1
                    moved += [replace(old, path=source.path)] if old and not old.path.exists() else []
                    continue
                if source.georeferenced:
                    grid = self.grid or cutting.grid_for(source, self.tile_meters)
                    cutting.check_fits(source, grid)
                    self.grid = grid
            except DebrislabError as error:
                self.result.problems.append(str(error))
            else:
                taken.add(source.sha256)
                yield source
        self._record(moved)

    def _take_georeferenced(self, sources: Sequence[Source]) -> None:
        if not sources or self.grid is None:
            return
        with self.project.store.write() as session:
            events.fix_grid(session, self.event.id, self.grid.epsg, self.grid.tile_meters)
        earlier = [
            source
            for event, source in self._recorded().values()
            if event.id == self.event.id and source.georeferenced
        ]

        def unreadable() -> set[str]:
            paths = {*self.report.missing, *self.report.failures}
            return {source.sha256 for source in earlier if source.path in paths}

        cut = cutting.cut_cells(self.grid, sources, earlier, self.report, self.progress)
        self.result.tiles.update(store_tiles(self.project, self.event, self.grid, cut, unreadable))
        self._record(sources)

    def _take_plain(self, sources: Sequence[Source]) -> None:
        cut = (tile for done in range(len(sources)) for tile in self._cut_plain(sources, done))
        self.result.tiles.update(store_tiles(self.project, self.event, None, cut))
        self._record(sources)

    def _cut_plain(self, sources: Sequence[Source], done: int) -> Iterator[CutTile]:
        def show(*_: object) -> None:
            """One bar for all the files, which also lets a large image be cancelled."""
            self.progress("Cutting plain images", done, len(sources))

        show()
        try:
            yield from cutting.cut_plain(sources[done], self.tile_meters, self.report, show)
        except DebrislabError as error:
            self.report.failures[sources[done].path] = str(error)

    def _record(self, sources: Sequence[Source]) -> None:
        """Only after all their tiles are stored: an interrupted ingest then carries on when run again."""
        with self.project.store.write() as session:
            for source in sources:
                if source.path not in self.report.failures:
                    path = self.project.stored_path(source.path)
                    events.record_source(session, self.event.id, source.sha256, path, source.to_record())
