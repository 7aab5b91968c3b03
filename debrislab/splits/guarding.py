"""The test line: no ground is both in a test event and in one that models learn from."""

import math
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from functools import cache, cached_property

import numpy as np

from consensus.errors import DebrislabError
from db.schema.tables import Event
from db.tiles import splits
from debrislab.project.opening import OpenProject
from debrislab.splits.known_ground import Holder, KnownGround, cell_of, likeness_of
from imagery.ground import Ground, strips_of
from imagery.images import picture_hash
from imagery.ingest import Bbox, CutReport, Grid, Mosaic, Source, check_fits, cut_plain, grid_for
from imagery.ingest.reader import SourceReader
from imagery.likeness import Likeness, Likenesses

SAME_ZONE_METERS = 20_000
THUMBNAIL_PIXELS = 512


class Guard:
    """For `events`, which are on the test side or not, or are about to be."""

    def __init__(self, project: OpenProject, events: Collection[Event], is_test: bool) -> None:
        self._known, self._is_test = KnownGround(project), is_test
        self._own = {event.id for event in events}
        self._others = {key: event for key, event in self._known.events.items() if key not in self._own}
        self._across = [key for key, event in self._others.items() if event.is_test != is_test]
        self._wholes = cache(self._read_wholes)

    def grid_for(self, source: Source, tile_meters: float) -> Grid:
        """Of a new event. Beside another it takes that one's zone, so that the two share their blocks."""
        grid = grid_for(source, tile_meters)
        near = self._known.near(grid, grid.footprint(source).bounds, self._others, SAME_ZONE_METERS)
        zones = [holding.ground.grid.epsg for holding in near]
        if zones and grid.epsg not in zones:
            with suppress(DebrislabError):
                check_fits(source, beside := Grid(zones[0], tile_meters))
                return beside
        return grid

    def admit(self, source: Source, grid: Grid | None, bbox: Bbox | None, tile_meters: float) -> None:
        """Refuses a file that shows ground from across the line."""
        if grid and source.georeferenced:
            outline = grid.footprint(source)
            shapes = strips_of(Mosaic(grid, [source]).cells(bbox)) if bbox else np.array([outline])
            for holder, m2 in self._overlaps(Ground(grid, shapes, outline)).items():
                raise DebrislabError(
                    f"{source.path} shows {m2:,.0f} m2 of the same ground as {_named(holder)}. "
                    f"{_WHY} Take only other ground, with --bbox. {self._remedy(holder)}"
                )
        copied = self._twin(source) or (None if source.georeferenced else self._original(source, tile_meters))
        if copied:
            raise DebrislabError(
                f"{source.path} is a copy of a picture in {_named(copied)}. {_WHY} Leave it out. "
                + self._remedy(copied)
            )

    def admit_event(self, event: Event) -> None:
        """Refuses to move an event across the line while some of its ground stays behind."""
        grounds = (holding.ground for holding in self._known.holdings(event.id))
        with self._known.project.store.read() as session:
            plain = [
                tile.content_hash for tile in splits.placed_tiles(session, event.id) if not cell_of(tile)
            ]
        sources = (source for holder, source in self._known.sources if holder.event_id == event.id)

        def sharing() -> Iterator[Holder | None]:
            for ground in grounds:
                yield from self._overlaps(ground)
            for content_hash in plain if plain and self._pictures else ():
                if likeness := likeness_of(self._known.project, content_hash):
                    yield from self._pictures.find(likeness)
            yield from map(self._twin, sources)

        if holder := next(filter(None, sharing()), None):
            together = (
                "Change the split of both at once, or remove one of them with `debrislab event remove`."
            )
            raise DebrislabError(
                f"Event '{event.name}' shows some of the same ground as {_named(holder)}. {_WHY} "
                + (_FORGET if holder.is_removed else together)
            )

    def _is_across(self, holder: Holder) -> bool:
        return holder.is_test != self._is_test and holder.event_id not in self._own

    def _overlaps(self, ground: Ground) -> dict[Holder, float]:
        shared: dict[Holder, float] = {}
        for holding in self._known.near(ground.grid, ground.bounds, self._across):
            if self._is_across(holding.holder) and (m2 := holding.ground.m2_shared_with(ground)):
                shared[holding.holder] = shared.get(holding.holder, 0) + m2
        return shared

    @cached_property
    def _pictures(self) -> Likenesses[Holder]:
        if not (self._across or self._is_test):
            return Likenesses()
        return self._known.pictures(lambda holder, _: holder if self._is_across(holder) else None)

    def _original(self, source: Source, tile_meters: float) -> Holder | None:
        """It is cut twice, so that no piece of it is stored before the last has been looked at."""
        if not (self._across or self._pictures):
            return None
        for tile in cut_plain(source, tile_meters, CutReport()):
            if holders := self._pictures.find(likeness := Likeness(tile.picture)):
                return holders[0]
            with self._known.project.store.read() as session:
                same = splits.cells_with_pixels(session, picture_hash(tile.picture))
            for event, _ in same if likeness.is_telling else ():
                if self._is_across(Holder.of(event)):
                    return Holder.of(event)
        return None

    def _twin(self, source: Source) -> Holder | None:
        """A copy that is cut otherwise, as it has lost its georeferencing, or has another scale or size."""
        cuts = [cut for cut in self._sources.get(_shape(source), ()) if cut != _cut(source)]
        if not (cuts and (whole := _whole(source))):
            return None
        return next(
            (holder for cut in cuts for holder in self._wholes(_shape(source), cut).find(whole)), None
        )

    @cached_property
    def _sources(self) -> dict[float, dict[object, list[tuple[Holder, Source]]]]:
        """Those across the line, by their shape and then their cut."""
        sources: dict[float, dict[object, list[tuple[Holder, Source]]]] = {}
        for holder, source in self._known.sources if self._across else ():
            if self._is_across(holder):
                sources.setdefault(_shape(source), {}).setdefault(_cut(source), []).append((holder, source))
        return sources

    def _read_wholes(self, shape: float, cut: object) -> Likenesses[Holder]:
        wholes = Likenesses[Holder]()
        for holder, source in self._sources[shape][cut]:
            if whole := _whole(source):
                wholes.add(whole.to_bytes(), holder)
        return wholes

    def _remedy(self, holder: Holder) -> str:
        if holder.is_removed:
            return _FORGET
        return "If one of the two events is on the wrong side, change its split with `debrislab event split`."


_WHY = "A test set must show no ground that a model learns from."
_FORGET = "That ground is free again once every model that was trained on it is deleted."


def _whole(source: Source) -> Likeness | None:
    """Of a whole file, if it can be read."""
    step = math.ceil(max(source.width, source.height) / THUMBNAIL_PIXELS)
    if source.can_be_read():
        with suppress(DebrislabError), closing(SourceReader(source, rough=True)) as reader:
            return Likeness(reader.read((0, 0, source.width, source.height), step))
    return None


def _shape(source: Source) -> float:
    """Whichever way up."""
    return round(max(source.width, source.height) / min(source.width, source.height), 2)


def _cut(source: Source) -> object:
    """Equal for files whose tiles can be compared one by one."""
    if source.georeferenced:
        return "on a grid"
    return "whole" if source.is_one_tile else (max(source.width, source.height), source.meters_per_pixel)


def _named(holder: Holder) -> str:
    if holder.is_removed:
        return f"tiles that were removed from event '{holder.name}' after a model was trained on them"
    return (
        f"the test event '{holder.name}'"
        if holder.is_test
        else f"event '{holder.name}', which is for training"
    )
