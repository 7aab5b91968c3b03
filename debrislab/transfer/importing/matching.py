"""Which tiles a label is for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from consensus.classes import Flags, Mask, with_no_data
from consensus.errors import DebrislabError
from db.engines.store import Session
from db.schema.names import name_key
from db.schema.tables import Flight, Tile
from db.tiles import lookups
from db.tiles.events import list_events
from db.tiles.flights import labelled_flights
from db.tiles.records import get_tile
from debrislab.project.opening import OpenProject
from debrislab.transfer.importing.namesakes import Choice, choose
from debrislab.transfer.importing.naming import Candidate, Names, NoSuchTile
from debrislab.transfer.importing.options import ImportOptions
from debrislab.transfer.tile_footprints import footprint_of
from imagery.images import read_valid
from imagery.label_formats.cut_images import PART_NAME, CutImage, ImagePart
from imagery.label_formats.files import LabelFile
from imagery.label_formats.interface import NOWHERE, Footprint, Label
from imagery.label_formats.pictures import Beside, Pictures


@dataclass(frozen=True)
class Match:
    """The image that a label was made on: one tile, or a large plain image that was cut into several."""

    tiles: Sequence[Tile]
    valid: Flags
    share_out: Callable[[Mask], Iterator[tuple[Tile, Mask]]]
    choice: Choice | None = None
    """Where it was found by its name."""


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


class TileFinder:
    def __init__(
        self, project: OpenProject, session: Session, options: ImportOptions, files: Sequence[LabelFile]
    ) -> None:
        self._pictures = Pictures(files)
        self._project, self._session, self._options = project, session, options
        self.flights = labelled_flights(session)
        self._chosen = {one.id: one for one in _chosen_flights(session, options.event, options.flight)}
        self._names = Names(session, self._chosen, takes_cells=bool(options.event or options.flight))

    def places(self) -> Iterator[Footprint]:
        for flight in self._chosen.values():
            for tile_id, column, row in lookups.cells_of(self._session, flight.id):
                if place := footprint_of(tile_id, flight, column, row):
                    yield place

    def match(self, label: Label) -> Match:
        if isinstance(label.target, Footprint):
            return self.whole(get_tile(self._session, label.target.tile_id))
        if label.image:  # It brings its image, which is new unless a tile has just this name.
            found = self._names.tiles_called(label.target[0])
        else:
            found = list(dict.fromkeys(one for name in label.target for one in self._names.candidates(name)))
        if not found:
            raise NoSuchTile if label.image else self._names.unmatched(label.target[-1])
        place = NOWHERE if self._options.ignore_folders or label.image else label.place
        beside = self._pictures.beside(place, label.target)
        choice = choose(self._session, found, place, partial(self._shows, beside))
        image = choice.image
        match = self._cut_image(image.tiles) if image.is_cut else self.whole(image.tiles[0])
        return replace(match, choice=choice)

    def _shows(self, beside: Beside | None, image: Candidate) -> bool | None:
        if beside is None:
            return None
        if beside.is_one_of(image.tiles[0].source_hashes):
            return True
        return None if image.is_cut else beside.shows(self._project.picture(image.tiles[0]))

    def whole(self, tile: Tile) -> Match:
        valid = self._valid(tile)
        return Match([tile], valid, lambda mask: iter([(tile, with_no_data(mask, valid))]))

    def _valid(self, tile: Tile) -> Flags:
        return read_valid(self._project.tile_path(tile.content_hash))

    def _cut_image(self, tiles: Sequence[Tile]) -> Match:
        source = lookups.source_of(self._session, tiles[0])
        assert source is not None, "only an image with a record is a candidate"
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
