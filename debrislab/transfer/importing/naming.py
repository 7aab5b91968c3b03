"""The images of a project that a label's name may stand for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from db.engines.store import Session
from db.schema.names import name_key
from db.schema.tables import Flight, Tile
from db.tiles import lookups
from db.tiles.records import find_tile, full_name, get_tile
from debrislab.ingest.tile_storing import cell_stem
from debrislab.transfer import stand_ins
from debrislab.transfer.importing.faults import CommonFault
from debrislab.transfer.importing.name_index import MOST_SUGGESTED, NameIndex
from imagery.files.names import safe_file_name
from imagery.label_formats.cut_images import PART_NAME
from imagery.label_formats.image_names import is_as_uploaded, names_before_upload, start_of_shortened
from imagery.label_formats.wording import printable

_CELL = re.compile(r"e(-?[0-9]{1,9})_n(-?[0-9]{1,9})\Z", re.IGNORECASE)


class NoSuchTile(CommonFault):
    def __init__(
        self, nearest: Sequence[str] = (), remedy: str = "Ingest its image first, or rename it."
    ) -> None:
        suggested = f" Nearest: {', '.join(nearest)}." if nearest else ""
        super().__init__(f"No tile has this name.{suggested}", remedy)


@dataclass(frozen=True)
class Candidate:
    """One tile, or a large plain image that was cut into several."""

    tiles: tuple[Tile, ...]
    is_cut: bool = False
    is_named_by_us: bool = field(default=False, compare=False)
    """As a cell, a part or by its longer name. The label was then made on our tile, wherever that was put."""

    @property
    def name(self) -> str:
        stem = self.tiles[0].stem
        return stem.rpartition("_r")[0] if self.is_cut else stem


def long_name(tile: Tile) -> str:
    return full_name(tile.stem, tile.flight_id, tile.origin)


def _is_ours(name: str, tile: Tile) -> bool:
    is_long = name.casefold().endswith(long_name(tile).removeprefix(tile.stem))
    return is_long or tile.cell_column is not None or bool(PART_NAME.fullmatch(tile.stem))


def _key(name: str) -> str:
    return name_key(safe_file_name(name))


class Names:
    def __init__(self, session: Session, flights: Mapping[int, Flight], *, takes_cells: bool) -> None:
        """`takes_cells` lets a cell's name stand for its tile, once the user has said of which imagery."""
        self._session, self._flights, self._takes_cells = session, flights, takes_cells
        # The few tiles that share a stem also answer to it, and to the longer names that tell them apart.
        self._also_called: dict[str, set[int]] = defaultdict(set)
        for tile_id, stem in list(lookups.renamed_tiles(session)):
            for tile in filter(None, (get_tile(session, tile_id), find_tile(session, stem))):
                for name in (tile.stem, long_name(tile)):
                    self._also_called[_key(name)].add(tile.id)

    def tiles_called(self, name: str) -> list[Candidate]:
        tile = find_tile(self._session, safe_file_name(name))
        return self._wholes([*self._also_called.get(_key(name), ()), *([tile.id] if tile else [])], name)

    def candidates(self, name: str) -> list[Candidate]:
        """A name counts as renamed only if, as it stands, it fits nothing."""
        if found := self._exactly(name):
            return found
        earlier = names_before_upload(name)
        for one in (name, *earlier):
            if one.startswith(stand_ins.PREFIX) and (tile_id := self._by_stand_in.get(one)):
                return [Candidate((get_tile(self._session, tile_id),), is_named_by_us=True)]
            # After an upload, a_b may have been "a b" just as well.
            if found := self._uploaded_as(one) if is_as_uploaded(one) else self._exactly(one):
                return found
        if earlier and (start := start_of_shortened(earlier[0])):
            return [one for whole in self._index.starting_with(start) for one in self._uploaded_as(whole)]
        return self._at_cell(cell) if self._takes_cells and (cell := _CELL.fullmatch(name)) else []

    def unmatched(self, name: str) -> NoSuchTile:
        name = [name, *names_before_upload(name)][-1]
        if not ((cell := _CELL.search(name)) and (there := self._at_cell(cell))):
            return NoSuchTile(self._index.nearest(name))
        remedy = "Choose an event (--event), or rename it."
        if theirs := printable(name[: cell.start()]):
            ours = " or ".join(repr(one.name[: -len(cell[0])]) for one in there[:MOST_SUGGESTED])
            remedy = (
                f"It is named for another event or flight. If that is the same imagery, change {theirs!r} to "
                f"{ours} in the labels' names. If not, ingest it first."
            )
        return NoSuchTile([one.name for one in there[:MOST_SUGGESTED]], remedy)

    def _at_cell(self, cell: re.Match[str]) -> list[Candidate]:
        stems = (cell_stem(flight, (int(cell[1]), int(cell[2]))) for flight in self._flights.values())
        return [one for stem in stems for one in self.tiles_called(stem)]

    def _exactly(self, name: str) -> list[Candidate]:
        return self.tiles_called(name) + self._cuts(self._part_ids.get(_key(name), ()))

    def _uploaded_as(self, name: str) -> list[Candidate]:
        whole_ids, part_ids = self._index.uploaded_as(name)
        return self._wholes(whole_ids, name) + self._cuts(part_ids)

    def _tiles(self, ids: Iterable[int]) -> list[Tile]:
        tiles = (get_tile(self._session, tile_id) for tile_id in sorted(set(ids)))
        return [tile for tile in tiles if tile.flight_id in self._flights]

    def _wholes(self, ids: Iterable[int], name: str) -> list[Candidate]:
        return [Candidate((tile,), is_named_by_us=_is_ours(name, tile)) for tile in self._tiles(ids)]

    def _cuts(self, part_ids: Iterable[int]) -> list[Candidate]:
        of_source = defaultdict(list)
        for tile in self._tiles(part_ids):
            of_source[tile.source_hashes[0]].append(tile)
        recorded = (tiles for tiles in of_source.values() if lookups.source_of(self._session, tiles[0]))
        return [Candidate(tuple(tiles), is_cut=True) for tiles in recorded]

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self._session, self._flights)

    @cached_property
    def _by_stand_in(self) -> dict[str, int]:
        tiles = lookups.tile_origins(self._session, self._flights)
        return {
            stand_ins.tile_stand_in(flight_id, origin, pixels): tile_id
            for tile_id, flight_id, origin, pixels in tiles
        }

    @cached_property
    def _part_ids(self) -> dict[str, list[int]]:
        """By the name of the image that they were cut from."""
        ids = defaultdict(list)
        for tile_id, stem in lookups.plain_tiles(self._session):
            if named := PART_NAME.fullmatch(stem):
                ids[_key(named["image"])].append(tile_id)
        return ids
