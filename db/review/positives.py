"""Whether a finished tile holds debris, under a rule that learns from all the others."""

from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import Session

from consensus.classes import is_debris
from consensus.reliability import learn_reliability
from consensus.rules import rule_named
from db.engines.store import Store
from db.schema.project_record import rules_in_force
from db.schema.tables import Sweep, Tile
from db.schema.vocabulary import SweepKind, TileState
from db.statistics.overlaps import painted_tiles

_MERGED = (Tile.state == TileState.COMPLETE) & ~Tile.settled


def ask_for_recount(session: Session) -> None:
    """Learning is too slow for the write lock. A new row, as a recount that has begun will take its own."""
    session.execute(delete(Sweep).where(Sweep.kind == SweepKind.RELIABILITY))
    session.execute(insert(Sweep).values(kind=SweepKind.RELIABILITY))


def recount_positives(store: Store) -> None:
    """Makes `Tile.positive` agree with the masks that an export would write now."""
    with store.read() as session:
        rule = rule_named(rules_in_force(session).rule)
        if not rule.learns:
            return
        overlaps = {tile.tile_id: tile.overlap for tile in painted_tiles(session)}
        painted = _MERGED & Tile.disputed_of_tile.is_not(None)
        tiles = session.execute(select(Tile.id, Tile.basis, Tile.positive).where(painted)).all()
    reliability, wrong = learn_reliability(list(overlaps.values())), []
    for tile_id, basis, positive in tiles:
        overlap = overlaps[tile_id]
        if positive != is_debris(rule.merge(overlap.patterns, overlap.annotators, reliability)).any():
            wrong.append((tile_id, basis, not positive))

    def correct(session: Session, tile: tuple[int, str, bool]) -> None:
        if rule_named(rules_in_force(session).rule) is rule:
            unchanged = update(Tile).where(Tile.id == tile[0], Tile.basis == tile[1], _MERGED)
            session.execute(unchanged.values(positive=tile[2]))

    store.in_turns(wrong, correct)
