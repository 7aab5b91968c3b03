"""Cutting admitted files into a flight's tiles, so that it can be stopped anywhere and people can begin."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from consensus.errors import DebrislabError
from db.engines.store import Session
from db.schema.tables import Flight
from db.tiles import events
from db.tiles.lookups import cells_cut_from, source_hashes_of
from db.tiles.records import Stored
from debrislab.ingest.options import IngestResult, Keep
from debrislab.ingest.sources import Ingested, record_sources, write_sources
from debrislab.ingest.tile_storing import store_tiles
from debrislab.messages.counting import counted
from debrislab.project.opening import OpenProject
from debrislab.rounds.choosing import fill_round, room_in_round
from debrislab.splits.assigning import Splitter
from imagery import ingest as cutting
from imagery.ingest import Bbox, CutReport, CutTile, Grid, Location, Source
from imagery.ingest.bbox import WORLD
from imagery.ingest.cutting import spread_sample
from imagery.ingest.empty_cells import EmptyCells
from imagery.progress import Progress

SAMPLE_SURPLUS = 1.25
"""Some of a sample's cells give no tile, and a round needs its share of each split."""


@dataclass
class Filling:
    project: OpenProject
    flight: Flight
    earlier: Mapping[str, Ingested]
    """The flight's sources as they were before, by their hashes."""
    tile_meters: float
    bbox: Bbox | None
    result: IngestResult
    progress: Progress
    keep: Keep
    report: CutReport = field(default_factory=CutReport)
    _wholly_cut: list[Source] = field(default_factory=list)
    """Plain images whose last tiles are in the next commit."""
    _concluded: set[str] = field(default_factory=set)

    def take(self, sources: Sequence[Source], grid: Grid | None) -> None:
        """They are recorded first, so that no tile ever lacks its source."""
        record_sources(self.project, [self._record(source) for source in sources])
        try:
            if grid and (placed := [source for source in sources if source.georeferenced]):
                self._take_georeferenced(placed, grid)
            self._take_plain([source for source in sources if not source.georeferenced])
        finally:
            self.result.under_covered, self.result.cut_before = self.report.left_out, self.report.cut_before
            self.result.problems += self.report.failures.values()
            self._tidy_records(sources)
        self.result.notes += map(_missing_note, self.report.missing)

    def _take_georeferenced(self, sources: Sequence[Source], grid: Grid) -> None:
        sound = [
            one.source for one in self.earlier.values() if one.source.georeferenced and not one.is_damaged
        ]
        with self.project.store.read() as session:
            cut_from, named = cells_cut_from(session, self.flight), source_hashes_of(session, self.flight)
        not_at_hand = named - {source.sha256 for source in (*sources, *sound)}

        def unreadable() -> set[str]:
            missing, failures = self.report.missing, self.report.failures
            return {source.sha256 for source in sound if source.path in missing or source.path in failures}

        empty = EmptyCells(self.project.cache_folder / f"empty-cells-{self.flight.id}")
        cut = cutting.cut_cells(
            grid,
            sources,
            sound,
            self.report,
            self.progress,
            bbox=self.bbox,
            cut_before={sha256: one.finished for sha256, one in self.earlier.items()},
            cut_from=cut_from,
            empty=empty,
            sample=self._sample_size(),
            stored_in=self.project.folder,
        )
        splitter = Splitter(self.project, self.flight.event, grid, sources, self.bbox)
        with closing(cut):
            for is_sample, tiles in groupby(cut, lambda tile: tile.in_sample):
                self._store(grid, tiles, splitter, lambda: unreadable() | not_at_hand)
                if is_sample:
                    self._open_round()
        empty.forget()
        self._note_neither(splitter)
        # Border cells that a missing neighbour left incomplete are cut again once it is given too.
        finished = not unreadable()
        self.project.store.in_turns(
            sources, lambda session, one: self._conclude(session, [one], finished=finished)
        )

    def _take_plain(self, sources: Sequence[Source]) -> None:
        if not sources:
            return
        cutting.require_room_for_plain(self.project.folder, sources, self.tile_meters)
        splitter = Splitter(self.project, self.flight.event, None)
        sample = spread_sample(sources, self._sample_size())
        in_sample = set(sample)
        ordered = [*sample, *(source for source in sources if source not in in_sample)]
        for part in filter(None, (range(len(sample)), range(len(sample), len(ordered)))):
            self._store(None, (tile for done in part for tile in self._cut_plain(ordered, done)), splitter)
            with self.project.store.write() as session:
                self._conclude_plain(session)
            if part.stop < len(ordered):
                self._open_round()
        self._note_neither(splitter)

    def _note_neither(self, splitter: Splitter) -> None:
        if splitter.in_neither:
            self.result.notes.append(
                f"Neither train nor val, for showing ground of both: {counted(splitter.in_neither, 'tile')}. "
                "No model learns from those, or is scored on them."
            )

    def _sample_size(self) -> int:
        return 0 if self.flight.is_before else math.ceil(room_in_round(self.project) * SAMPLE_SURPLUS)

    def _open_round(self) -> None:
        self.result.joined_round += fill_round(self.project)
        with self.project.store.write() as session:
            self.keep(session, self.result)

    def _store(
        self,
        grid: Grid | None,
        cut: Iterable[CutTile],
        splitter: Splitter,
        unreadable: Callable[[], Collection[str]] = tuple,
    ) -> None:
        def keep(session: Session, outcomes: list[Stored]) -> None:
            self._conclude_plain(session)
            self.keep(session, replace(self.result, tiles=self.result.tiles + Counter(outcomes)))

        self.result.tiles.update(
            store_tiles(self.project, self.flight, grid, cut, splitter, unreadable, keep)
        )

    def _cut_plain(self, sources: Sequence[Source], done: int) -> Iterator[CutTile]:
        def show(*_: object) -> None:
            """One bar for all the files, which also lets a large image be cancelled."""
            self.progress("Cutting plain images", done, len(sources))

        show()
        try:
            yield from cutting.cut_plain(sources[done], self.tile_meters, self.report, show)
        except DebrislabError as error:
            self.report.failures[sources[done].path] = str(error)
        self._wholly_cut.append(sources[done])

    def _conclude_plain(self, session: Session) -> None:
        self._conclude(session, self._wholly_cut, finished=True)
        self._wholly_cut.clear()

    def _conclude(self, session: Session, sources: Sequence[Source], *, finished: bool) -> None:
        sound = [source for source in sources if source.path not in self.report.failures]
        write_sources(self.project, session, [self._record(source, finished=finished) for source in sound])
        self._concluded |= {source.sha256 for source in sound}

    def _record(self, source: Source, *, finished: bool = False) -> Ingested:
        old = self.earlier.get(source.sha256) or Ingested(self.flight, source)
        is_damaged = source.path in self.report.failures
        return replace(old.with_area(self.bbox or WORLD, finished), is_damaged=is_damaged)

    def _tidy_records(self, sources: Sequence[Source]) -> None:
        """A damaged file, or a new one that was not cut to its end, stays only if a tile has its pixels."""
        damaged = [self._record(source) for source in sources if source.path in self.report.failures]
        doubtful = {source.sha256 for source in sources} - self.earlier.keys()
        doubtful |= {one.source.sha256 for one in (*damaged, *self.earlier.values()) if one.is_damaged}
        if doubtful := doubtful - self._concluded:
            with self.project.store.read() as session:
                unused = doubtful - source_hashes_of(session, self.flight)
            record_sources(self.project, [one for one in damaged if one.source.sha256 not in unused])
            self.project.store.in_turns(unused, events.forget_source)


def _missing_note(location: Location) -> str:
    if isinstance(location, Path):
        fault = "has moved or changed since it was ingested"
    else:
        fault = "is read only when it is given on the command line"
    return f"{location} {fault}. To complete the cells on its border, ingest it together with its neighbours."
