"""What is kept of each painted tile for statistics, so that they never read a mask."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from consensus.overlap import Overlap
from db.schema.tables import OverlapRecord, Tile
from db.schema.vocabulary import TileState


@dataclass(frozen=True)
class PaintedTile:
    tile_id: int
    state: TileState
    settled: bool
    overlap: Overlap
    had_prelabel: list[bool]
    model_dice: list[float | None]
    """Both in the order of the overlap's annotators."""


def store_overlap(
    session: Session, tile: Tile, overlap: Overlap, had_prelabel: list[bool], model_dice: list[float | None]
) -> None:
    summary = {
        "annotators": overlap.annotators,
        "patterns": overlap.patterns.tolist(),
        "counts": overlap.counts.tolist(),
        "had_prelabel": had_prelabel,
        "model_dice": model_dice,
    }
    session.merge(OverlapRecord(tile_id=tile.id, summary=summary))


def drop_overlap(session: Session, tile: Tile) -> None:
    if record := session.get(OverlapRecord, tile.id):
        session.delete(record)


def painted_tiles(session: Session) -> list[PaintedTile]:
    """All but the excluded ones."""
    rows = select(Tile.id, Tile.state, Tile.settled, OverlapRecord.summary).join(OverlapRecord)
    return [
        PaintedTile(
            tile_id,
            state,
            settled,
            Overlap(
                tuple(kept["annotators"]), np.array(kept["patterns"], np.uint8), np.array(kept["counts"])
            ),
            kept["had_prelabel"],
            kept["model_dice"],
        )
        for tile_id, state, settled, kept in session.execute(
            rows.where(Tile.state != TileState.EXCLUDED).order_by(Tile.id)
        )
    ]
