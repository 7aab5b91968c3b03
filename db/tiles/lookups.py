"""What ingests, and imports and exports of labels, look up, without holding every tile in memory."""

from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from db.schema.tables import Annotation, BeforeTile, Flight, SourceFile, Tile
from db.schema.vocabulary import TileState

ROWS_AT_ONCE = 2000


def tile_ids_by_name(session: Session, states: Collection[TileState]) -> list[int]:
    """Sorted here, as database engines differ in how they order text."""
    rows = session.execute(select(Tile.name_key, Tile.id).where(Tile.state.in_(states)))
    return [tile_id for _, tile_id in sorted((key, tile_id) for key, tile_id in rows)]


def blocks_by_tile(session: Session, states: Collection[TileState]) -> dict[int, str]:
    return dict(session.execute(select(Tile.id, Tile.block).where(Tile.state.in_(states))).all())


def renamed_tiles(session: Session) -> Iterator[Row[int, str]]:
    """The ids and stems of the tiles whose name another had taken."""
    return iter(session.execute(select(Tile.id, Tile.stem).where(Tile.name != Tile.stem).order_by(Tile.id)))


def plain_tiles(session: Session) -> Iterator[Row[int, str]]:
    """The ids and stems of the tiles that lie on no grid."""
    return iter(
        session.execute(select(Tile.id, Tile.stem).where(Tile.cell_column.is_(None)).order_by(Tile.id))
    )


def tile_stems(
    session: Session, flight_ids: Collection[int]
) -> Iterator[Row[int, str, int, str, int | None]]:
    """The id, stem, flight, origin and column of each tile of these flights."""
    tiles = select(Tile.id, Tile.stem, Tile.flight_id, Tile.origin, Tile.cell_column)
    return iter(session.execute(tiles.where(Tile.flight_id.in_(flight_ids)).order_by(Tile.id)))


def tile_origins(session: Session, flight_ids: Collection[int]) -> Iterator[Row[int, int, str, str]]:
    """The id, flight, origin and content hash of each tile of these flights."""
    tiles = select(Tile.id, Tile.flight_id, Tile.origin, Tile.content_hash)
    return iter(session.execute(tiles.where(Tile.flight_id.in_(flight_ids))))


def cells_of(session: Session, flight_id: int) -> Iterator[Row[int, int | None, int | None]]:
    """The id, column and row of each of a flight's tiles on its grid."""
    cells = select(Tile.id, Tile.cell_column, Tile.cell_row).where(
        Tile.flight_id == flight_id, Tile.cell_column.is_not(None)
    )
    return iter(session.execute(cells.order_by(Tile.id).execution_options(yield_per=ROWS_AT_ONCE)))


def _tiles_of(flight: Flight) -> type[Tile] | type[BeforeTile]:
    return BeforeTile if flight.is_before else Tile


def cells_cut_from(session: Session, flight: Flight) -> dict[tuple[int, int], str]:
    table = _tiles_of(flight)
    cells = select(table.cell_column, table.cell_row, table.cut_from).where(table.flight_id == flight.id)
    return {(column or 0, row or 0): cut_from for column, row, cut_from in session.execute(cells) if cut_from}


def source_hashes_of(session: Session, flight: Flight) -> set[str]:
    """Of the sources that gave pixels to any of its tiles."""
    table = _tiles_of(flight)
    lists = session.scalars(select(table.source_hashes).where(table.flight_id == flight.id).distinct())
    return {sha256 for hashes in lists for sha256 in hashes}


def picture_hash_at(session: Session, flight: Flight, column: int, row: int) -> str | None:
    table = _tiles_of(flight)
    of_cell = select(table.content_hash).filter_by(flight_id=flight.id, cell_column=column, cell_row=row)
    return session.scalar(of_cell)


def source_of(session: Session, tile: Tile) -> SourceFile | None:
    return session.get(SourceFile, tile.source_hashes[0])


def revisions_by(session: Session, tile: Tile, user_id: int) -> Sequence[Annotation]:
    """Every vote and mask that this person has given the tile, oldest first."""
    theirs = select(Annotation).where(Annotation.tile_id == tile.id, Annotation.user_id == user_id)
    return session.scalars(theirs.order_by(Annotation.id)).all()
