"""The ground and the plain pictures that have a split already."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import shapely

from consensus.errors import DebrislabError
from db.engines.store import in_chunks
from db.schema.tables import Event, RemovedTile, Tile
from db.schema.vocabulary import Split
from db.tiles import splits
from db.tiles.events import list_events
from debrislab.ingest.sources import recorded_sources
from debrislab.project.opening import OpenProject
from imagery.ground import Bounds, Ground, meters_apart, strips_of
from imagery.images import read_picture
from imagery.ingest import Cell, Grid, Source
from imagery.likeness import Likeness, Likenesses, Owner


@dataclass(frozen=True)
class Holder:
    """An event, or what models still know of tiles that were removed from one."""

    name: str
    is_test: bool
    event_id: int | None = None

    @classmethod
    def of(cls, event: Event) -> "Holder":
        return cls(event.name, event.is_test, event.id)

    @property
    def is_removed(self) -> bool:
        return self.event_id is None


@dataclass(frozen=True)
class Holding:
    holder: Holder
    split: Split
    ground: Ground


def grid_of(event: Event | RemovedTile) -> Grid | None:
    return Grid(event.epsg, event.tile_meters) if event.epsg and event.tile_meters else None


def cell_of(tile: splits.PlacedTile | RemovedTile | Tile) -> Cell | None:
    return None if tile.cell_column is None or tile.cell_row is None else (tile.cell_column, tile.cell_row)


class KnownGround:
    """Read once, and only as far as it is asked for. Nothing else may cut or mend imagery meanwhile."""

    def __init__(self, project: OpenProject) -> None:
        self.project = project
        self._bounds: dict[int, Bounds | None] = {}
        self._holdings: dict[int, list[Holding]] = {}
        with project.store.read() as session:
            self.events = {event.id: event for event in list_events(session)}

    def near(self, grid: Grid, bounds: Bounds, events: Iterable[int], meters: float = 0) -> list[Holding]:
        """Of these events and of removed tiles, all that may come within `meters` of `bounds`."""

        def is_near(other_grid: Grid | None, other: Bounds | None) -> bool:
            return bool(other_grid and other and meters_apart(grid, bounds, other_grid, other) <= meters)

        live = (key for key in events if is_near(grid_of(self.events[key]), self._bounds_of(key)))
        return [
            *(holding for key in live for holding in self.holdings(key)),
            *(one for one in self._removed_ground if is_near(one.ground.grid, one.ground.bounds)),
        ]

    def holdings(self, event_id: int) -> list[Holding]:
        if event_id not in self._holdings:
            self._holdings[event_id] = self._read_holdings(self.events[event_id])
        return self._holdings[event_id]

    @cached_property
    def sources(self) -> list[tuple[Holder, Source]]:
        """But for those of before flights, which have no split."""
        labelled = (one for one in recorded_sources(self.project) if not one.flight.is_before)
        return [(Holder.of(one.event), one.source) for one in labelled]

    def pictures(self, owner_of: Callable[[Holder, Split], Owner | None]) -> Likenesses[Owner]:
        """Those that are given an owner, of the plain tiles and of the removed ones that a model knows."""
        with self.project.store.read() as session:
            plain = [
                (Holder.of(self.events[key]), split, one)
                for key, split, one in splits.plain_pictures(session)
            ]
        plain += [
            (Holder(tile.event, False), tile.split, tile.content_hash)
            for tile in self._removed
            if not cell_of(tile)
        ]
        owned = [(one, owner) for holder, split, one in plain if (owner := owner_of(holder, split))]
        pictures = Likenesses[Owner]()
        for chunk in in_chunks(owned):
            kept = likenesses(self.project, [one for one, _ in chunk])
            for one, owner in chunk:
                pictures.add(kept.get(one, b""), owner)
        return pictures

    def _bounds_of(self, event_id: int) -> Bounds | None:
        if event_id not in self._bounds:
            with self.project.store.read() as session:
                self._bounds[event_id] = splits.cell_bounds(session, event_id)
        return self._bounds[event_id]

    def _read_holdings(self, event: Event) -> list[Holding]:
        if (grid := grid_of(event)) is None:
            return []
        files = {
            source.sha256: grid.footprint(source)
            for holder, source in self.sources
            if holder.event_id == event.id and source.georeferenced
        }
        cells: dict[Split, list[Cell]] = defaultdict(list)
        of_unknown_files = []
        with self.project.store.read() as session:
            for tile in splits.placed_tiles(session, event.id):
                if cell := cell_of(tile):
                    cells[tile.split].append(cell)
                    if not files.keys() >= set(tile.source_hashes):
                        of_unknown_files.append(cell)
        pictured = shapely.union_all([*files.values(), *strips_of(of_unknown_files)])
        return [
            Holding(Holder.of(event), split, Ground(grid, strips_of(cells[split]), pictured))
            for split in cells
        ]

    @cached_property
    def _removed(self) -> list[RemovedTile]:
        with self.project.store.read() as session:
            return splits.removed_and_trained_on(session)

    @cached_property
    def _removed_ground(self) -> list[Holding]:
        cells: dict[tuple[str, Split, Grid], list[Cell]] = defaultdict(list)
        for tile in self._removed:
            if (cell := cell_of(tile)) and (grid := grid_of(tile)):
                cells[tile.event, tile.split, grid].append(cell)
        return [
            Holding(Holder(name, False), split, Ground(grid, strips_of(some)))
            for (name, split, grid), some in cells.items()
        ]


def likeness_of(project: OpenProject, content_hash: str) -> Likeness | None:
    """Of a tile's picture, unless its file is damaged."""
    with suppress(DebrislabError, OSError):
        return Likeness(read_picture(project.tile_path(content_hash)))
    return None


def likenesses(project: OpenProject, hashes: Sequence[str]) -> dict[str, bytes]:
    """What is kept of tiles' pictures, each worked out once and then stored."""
    found: dict[str, bytes] = {}
    for chunk in in_chunks(hashes):
        with project.store.read() as session:
            found |= splits.likenesses_of(session, chunk)
        lacking = set(chunk) - found.keys()
        if new := {one: likeness.to_bytes() for one in lacking if (likeness := likeness_of(project, one))}:
            with project.store.write() as session:
                splits.store_likenesses(session, new)
        found |= new
    return found
