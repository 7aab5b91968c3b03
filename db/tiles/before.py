"""Tiles of before flights. They have a table of their own, so nothing that labels or counts can meet them."""

from collections.abc import Collection

from sqlalchemy.orm import Session

from db.schema.tables import BeforeTile
from db.tiles.records import NewTile, Stored


def store_before_tile(session: Session, new: NewTile, unreadable_sources: Collection[str] = ()) -> Stored:
    """As `records.store_tile`. Nobody labels it, so a better picture may always take its place."""
    cell = {"flight_id": new.flight_id, "cell_column": new.cell_column, "cell_row": new.cell_row}
    picture = {
        column: getattr(new, column)
        for column in ("content_hash", "source_hashes", "cut_from", "width", "height")
    }
    tile = session.get(BeforeTile, cell)
    if tile is None:
        session.add(BeforeTile(**cell, **picture))
        return "added"
    is_same = tile.content_hash == new.content_hash
    if not is_same and any(source in unreadable_sources for source in tile.source_hashes):
        return "kept"
    for column, value in picture.items():
        setattr(tile, column, value)
    return "unchanged" if is_same else "improved"
