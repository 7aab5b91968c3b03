"""A tile as the writers of datasets and of other formats take it."""

from dataclasses import replace

from consensus.classes import Mask, blank_mask
from db.engines.store import Session
from db.review.answers import TileAnswers
from db.schema.names import name_key
from db.schema.packing import unpack
from db.schema.tables import Tile
from db.schema.vocabulary import Stage
from db.tiles.lookups import renamed_tiles
from db.tiles.records import full_name
from debrislab.transfer.naming import Naming
from debrislab.transfer.tile_footprints import footprint_of
from imagery.dataset import DatasetRecord
from imagery.files.names import safe_file_name
from imagery.images import Picture
from imagery.label_formats.interface import LabelledTile


def training_record(answers: TileAnswers, picture: Picture, mask: Mask) -> DatasetRecord:
    tile = answers.tile
    meters = tile.meters_per_pixel and round(tile.meters_per_pixel * max(tile.width, tile.height), 3)
    return DatasetRecord(
        name=tile.name,
        event=tile.event.name,
        split=tile.split.value,
        tile_meters=meters,
        picture=picture,
        mask=mask,
        extra={"state": "settled" if tile.settled else tile.state.value},
    )


def published_record(answers: TileAnswers, picture: Picture, mask: Mask, naming: Naming) -> DatasetRecord:
    record, tile = training_record(answers, picture, mask), answers.tile
    return replace(
        record,
        name=naming.of_tile(tile, tile.name),
        event=naming.of_imagery(tile.event),
        annotator_masks=_own_masks(answers, naming),
        extra=record.extra | {"flight": naming.of_imagery(tile.flight)} | _where_and_when(tile),
    )


def _where_and_when(tile: Tile) -> dict[str, str]:
    flight = tile.flight
    columns = {"flight_date": flight.date.isoformat() if flight.date else ""}
    sides = ("west", "south", "east", "north")
    if (place := footprint_of(tile.id, flight, tile.cell_column, tile.cell_row)) is None:
        return columns | dict.fromkeys(("crs", *sides), "")
    bounds = place.west, place.north - place.meters, place.west + place.meters, place.north
    columns["crs"] = f"EPSG:{place.epsg}"
    return columns | {side: f"{meters:.12g}" for side, meters in zip(sides, bounds, strict=True)}


def _own_masks(answers: TileAnswers, naming: Naming) -> dict[str, Mask]:
    return {naming.of(answer.user): unpack(answer.mask, answers.tile) for answer in answers.masks}


class ForTools:
    def __init__(self, session: Session, naming: Naming) -> None:
        self._naming = naming
        self._shared_stems = {name_key(stem) for _, stem in renamed_tiles(session)}

    def labelled(self, answers: TileAnswers, picture: Picture, mask: Mask) -> LabelledTile:
        # Where nobody saw debris nobody painted, and a vote is as good as an empty mask.
        voters = answers.votes if answers.stage is Stage.VOTE else []
        own = {self._naming.of(vote.user): blank_mask(picture.valid) for vote in voters}
        return self._tile(answers.tile, picture, mask, own | _own_masks(answers, self._naming))

    def unlabelled(self, tile: Tile, picture: Picture, start: Mask) -> LabelledTile:
        return replace(self._tile(tile, picture, start, {}), is_unlabelled=True)

    def _tile(self, tile: Tile, picture: Picture, mask: Mask, answers: dict[str, Mask]) -> LabelledTile:
        event, flight = self._naming.of_imagery(tile.event), self._naming.of_imagery(tile.flight)
        place = footprint_of(tile.id, tile.flight, tile.cell_column, tile.cell_row)
        return LabelledTile(
            name=self._naming.of_tile(tile, self._unmistakable_name(tile)),
            event=event,
            split=tile.split.value,
            picture=picture,
            mask=mask,
            answers=answers,
            place=place and replace(place, event=event, flight=flight),
        )

    def _unmistakable_name(self, tile: Tile) -> str:
        """One that fits no other tile when the labels come back."""
        is_shared = name_key(tile.stem) in self._shared_stems
        return safe_file_name(full_name(tile.stem, tile.flight_id, tile.origin) if is_shared else tile.name)
