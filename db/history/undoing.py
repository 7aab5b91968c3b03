"""Taking back what a step did to tiles. Any reversal can be repeated, so an undo can be resumed."""

import time
from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.engines.store import Store, in_chunks
from db.history.steps import rows_of_undone_steps
from db.queue import annotations
from db.review.answers import tile_answers
from db.review.tile_state import refresh_tile
from db.schema.tables import Annotation, Change, Decision, Flag, Tile
from db.schema.vocabulary import ChangeKind, Stage
from db.tiles import rounds

Made = tuple[ChangeKind, int | None]
"""A change's kind and row."""
_MOVES = {ChangeKind.JOINED: rounds.return_to_pool, ChangeKind.RETURNED: rounds.add_to_round}
_REMOVALS = {ChangeKind.UNDECIDED: ChangeKind.DECIDED, ChangeKind.WITHDREW: ChangeKind.ANSWERED}


def take_back_changes(store: Store, step_id: int, user_id: int | None) -> set[int]:
    """Returns the tiles on which work that was done since still stands."""
    made: dict[int, list[Made]] = defaultdict(list)
    moved: dict[ChangeKind, list[int]] = defaultdict(list)
    with store.read() as session:
        changes = select(Change.tile_id, Change.kind, Change.row_id).where(Change.step_id == step_id)
        for tile_id, kind, row_id in session.execute(changes.order_by(Change.id.desc())):
            if kind in _MOVES:
                moved[kind].append(tile_id)
            else:
                made[tile_id].append((kind, row_id))
    kept: set[int] = set()

    def reverse(session: Session, tile_id: int) -> None:
        tile = session.get_one(Tile, tile_id)
        was_settled = tile.settled
        for change in made[tile_id]:
            if not _reverse(session, tile, change, user_id):
                kept.add(tile_id)
        refresh_tile(session, tile)
        if was_settled and tile.reopened:
            kept.add(tile_id)

    def move_back(session: Session, chunk: tuple[ChangeKind, Sequence[int]]) -> None:
        kind, tile_ids = chunk
        stayed = set(tile_ids) - set(_MOVES[kind](session, tile_ids))
        kept.update(rounds.not_in_pool(session, stayed) if kind is ChangeKind.JOINED else ())

    store.in_turns(made, reverse)
    store.in_turns([(kind, chunk) for kind in moved for chunk in in_chunks(moved[kind])], move_back)
    return kept


def _reverse(session: Session, tile: Tile, change: Made, user_id: int | None) -> bool:
    """False if a later decision or answer is in force all the same."""
    kind, row_id = change
    if kind in _REMOVALS and row_id in rows_of_undone_steps(session, tile.id, _REMOVALS[kind]):
        return True  # The step that made it has been undone since, so there is nothing to bring back.
    match kind:
        case ChangeKind.DECIDED | ChangeKind.UNDECIDED:
            decision = session.get_one(Decision, row_id)
            if kind is ChangeKind.UNDECIDED:
                decision.undone_at = decision.undone_by_id = None
            elif decision.undone_at is None:
                decision.undone_at, decision.undone_by_id = time.time(), user_id
            return all(other.id <= decision.id for other in tile_answers(session, tile).decisions)
        case ChangeKind.ANSWERED | ChangeKind.WITHDREW:
            answer = session.get_one(Annotation, row_id)
            annotations.set_withdrawn(session, answer, kind is ChangeKind.ANSWERED)
            counting = annotations.own_answer(session, tile.id, answer.stage, answer.user_id)
            return counting is None or counting.id <= answer.id
        case ChangeKind.DISMISSED:
            flag = session.get_one(Flag, row_id)
            flag.dismissed = False
            for stage in (Stage.VOTE, Stage.MASK):
                annotations.skip(session, tile, stage, flag.user_id)
        case ChangeKind.FIXED_N:
            tile.annotators = None
        case _:
            tile.gold = kind is ChangeKind.UNMADE_GOLD
    return True
