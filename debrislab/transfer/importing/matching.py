"""Which tiles a label is for."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from consensus.classes import Flags, Mask, with_no_data
from consensus.errors import DebrislabError
from db.engines.store import Session
from db.schema.names import name_key
from db.schema.tables import Flight, Tile
from db.tiles import lookups
from db.tiles.events import list_events
from db.tiles.flights import labelled_flights
from db.tiles.records import find_tile, full_name, get_tile
from debrislab.project.opening import OpenProject
from debrislab.transfer.tile_footprints import footprint_of
from imagery.files.names import safe_file_name
from imagery.images import read_valid
from imagery.label_formats.cut_images import PART_NAME, CutImage, ImagePart
from imagery.label_formats.interface import Footprint


class NoSuchTile(DebrislabError):
    def __init__(self) -> None:
        super().__init__("No tile has this name. Ingest its image first, or rename it.")


@dataclass(frozen=True)
class Match:
    """The image that a label was made on: one tile, or a large plain image that was cut into several."""

    tiles: Sequence[Tile]
    valid: Flags
    share_out: Callable[[Mask], Iterator[tuple[Tile, Mask]]]


def _key(name: str) -> str:
    return name_key(safe_file_name(name))


def _long_name(tile: Tile) -> str:
    return full_name(tile.stem, tile.flight_id, tile.origin)


def _chosen_flights(session: Session, event: str | None, flight: str | None) -> list[Flight]:
    events = list_events(session)
    named = [one for one in events if event is None or one.name_key == name_key(event)]
    if event is not None and not named:
        known = ", ".join(one.name for one in events) or "none yet"
        raise DebrislabError(f"This project has no event {event!r}. Its events are: {known}.")
    flights = [one for event_named in named for one in labelled_flights(session, event_named.id)]
    chosen = [one for one in flights if flight is None or one.name_key == name_key(flight)]
    if flight is not None and not chosen:
        known = ", ".join(dict.fromkeys(one.name for one in flights)) or "none yet"
        raise DebrislabError(f"No flight {flight!r} takes labels here. Those that do are: {known}.")
    return chosen


def _how_to_choose(tiles: Sequence[Tile]) -> str:
    of_one_event = len({tile.event_id for tile in tiles}) == 1 < len({tile.flight_id for tile in tiles})
    return "Choose a flight (--flight)" if of_one_event else "Choose an event (--event)"


class TileFinder:
    def __init__(self, project: OpenProject, session: Session, event: str | None, flight: str | None) -> None:
        self._project, self._session = project, session
        self.flights = labelled_flights(session)
        self._chosen = {one.id: one for one in _chosen_flights(session, event, flight)}
        # The few tiles that share a stem also answer to it, and to the longer names that tell them apart.
        self._also_called: dict[str, set[int]] = defaultdict(set)
        for tile_id, stem in list(lookups.renamed_tiles(session)):
            for tile in filter(None, (get_tile(session, tile_id), find_tile(session, stem))):
                for name in (tile.stem, _long_name(tile)):
                    self._also_called[_key(name)].add(tile.id)

    def places(self) -> Iterator[Footprint]:
        for flight in self._chosen.values():
            for tile_id, column, row in lookups.cells_of(self._session, flight.id):
                if place := footprint_of(tile_id, flight, column, row):
                    yield place

    def match(self, target: Sequence[str] | Footprint) -> Match:
        if isinstance(target, Footprint):
            return self.whole(get_tile(self._session, target.tile_id))
        found: dict[str, Sequence[Tile]] = {}
        for name in target:
            # What is left of a name without its prefix counts only if the whole name fits no tile.
            if not any(longer.endswith(name) for longer in found) and (tiles := self._called(name)):
                found[name] = tiles
        match sorted({tile for tiles in found.values() for tile in tiles}, key=lambda tile: tile.id):
            case [tile]:
                return self.whole(tile)
            case []:
                return self._cut_image(target)
            case several:
                names = ", ".join(f"{_long_name(tile)} ({tile.flight.title})" for tile in several[:10])
                raise DebrislabError(
                    f"It fits {len(several)} tiles. {_how_to_choose(several)}, or name it one of: {names}."
                )

    def whole(self, tile: Tile) -> Match:
        valid = self._valid(tile)
        return Match([tile], valid, lambda mask: iter([(tile, with_no_data(mask, valid))]))

    def _valid(self, tile: Tile) -> Flags:
        return read_valid(self._project.tile_path(tile.content_hash))

    def _is_chosen(self, tile: Tile) -> bool:
        return tile.flight_id in self._chosen

    def _called(self, name: str) -> list[Tile]:
        tiles = {get_tile(self._session, tile_id) for tile_id in self._also_called.get(_key(name), ())}
        if tile := find_tile(self._session, safe_file_name(name)):
            tiles.add(tile)
        return list(filter(self._is_chosen, tiles))

    @cached_property
    def _part_ids(self) -> dict[str, list[int]]:
        """By the name of the image that they were cut from."""
        ids = defaultdict(list)
        for tile_id, stem in lookups.plain_tiles(self._session):
            if named := PART_NAME.fullmatch(stem):
                ids[_key(named["image"])].append(tile_id)
        return ids

    def _cut_image(self, names: Sequence[str]) -> Match:
        ids = next(filter(None, (self._part_ids.get(_key(name)) for name in names)), [])
        tiles = [tile for tile_id in ids if self._is_chosen(tile := get_tile(self._session, tile_id))]
        source = lookups.source_of(self._session, tiles[0]) if tiles else None
        if source is None:
            raise NoSuchTile
        if any(tile.source_hashes != [source.sha256] for tile in tiles):
            raise DebrislabError(f"Several images of this name were ingested. {_how_to_choose(tiles)}.")
        parts = [_part(tile) for tile in tiles]
        record = source.record
        gsd = record["pixel_meters"] and record["pixel_meters"][0]
        image = CutImage(record["height"], record["width"], gsd).upright(parts)

        def share_out(mask: Mask) -> Iterator[tuple[Tile, Mask]]:
            for tile, part in zip(tiles, parts, strict=True):
                yield tile, with_no_data(image.cut(mask, part), self._valid(tile))

        return Match(tiles, np.ones((image.height, image.width), bool), share_out)


def _part(tile: Tile) -> ImagePart:
    named = PART_NAME.fullmatch(tile.stem)
    assert named is not None, "parts are found by this pattern"
    return ImagePart(
        int(named["row"]), int(named["column"]), (tile.height, tile.width), tile.meters_per_pixel
    )
