"""What importing and exporting labels look up, without holding every tile in memory."""

from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from db.schema.tables import Annotation, SourceFile, Tile
from db.schema.vocabulary import TileState

ROWS_AT_ONCE = 2000


def tile_ids_by_name(session: Session, states: Collection[TileState]) -> list[int]:
    """Sorted here, as database engines differ in how they order text."""
    rows = session.execute(select(Tile.name_key, Tile.id).where(Tile.state.in_(states)))
    return [tile_id for _, tile_id in sorted((key, tile_id) for key, tile_id in rows)]


def renamed_tiles(session: Session) -> Iterator[Row[int, str]]:
    """The ids and stems of the tiles whose name another had taken."""
    return iter(session.execute(select(Tile.id, Tile.stem).where(Tile.name != Tile.stem).order_by(Tile.id)))


def plain_tiles(session: Session) -> Iterator[Row[int, str]]:
    """The ids and stems of the tiles that lie on no grid."""
    return iter(
        session.execute(select(Tile.id, Tile.stem).where(Tile.cell_column.is_(None)).order_by(Tile.id))
    )


def cells_of(session: Session, flight_id: int) -> Iterator[Row[int, int | None, int | None]]:
    """The id, column and row of each of a flight's tiles on its grid."""
    cells = select(Tile.id, Tile.cell_column, Tile.cell_row).where(
        Tile.flight_id == flight_id, Tile.cell_column.is_not(None)
    )
    return iter(session.execute(cells.order_by(Tile.id).execution_options(yield_per=ROWS_AT_ONCE)))


def source_of(session: Session, tile: Tile) -> SourceFile | None:
    return session.get(SourceFile, tile.source_hashes[0])


def revisions_by(session: Session, tile: Tile, user_id: int) -> Sequence[Annotation]:
    """Every vote and mask that this person has given the tile, oldest first."""
    theirs = select(Annotation).where(Annotation.tile_id == tile.id, Annotation.user_id == user_id)
    return session.scalars(theirs.order_by(Annotation.id)).all()
