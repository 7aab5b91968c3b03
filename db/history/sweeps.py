"""Carrying one change to all the tiles that it concerns, without keeping anyone from submitting.

The change and its `Sweep` row are one short write. The tiles follow in turns, and the row goes last, so that
whoever opens the project after a kill finishes the work.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, delete, exists, func, select, update
from sqlalchemy.orm import Session

from db.engines.store import Store, in_chunks
from db.review.positives import recount_positives
from db.review.tile_state import refresh_if_stale
from db.schema.project_record import rules_in_force
from db.schema.tables import Assignment, Event, Prelabel, Step, Sweep, Tile, User
from db.schema.vocabulary import UNFINISHED, ReviewReason, Split, Stage, SweepKind, TileState
from db.tiles.rounds import OPEN_ROUND, open_round_id

NAMED_IN_A_DIVISION = (Split.VAL, Split.NEITHER)
"""The other tiles train."""
_UNTOUCHED = ~Tile.opened & (Tile.state == TileState.VOTING)
_RECOUNT = Sweep.kind == SweepKind.RELIABILITY


def catch_up(store: Store) -> None:
    with store.read() as session:
        sweeps = session.scalars(select(Sweep).where(~_RECOUNT).order_by(Sweep.id)).all()
    for sweep in sweeps:
        _carry_out(store, sweep)
    with store.read() as session:
        stale = session.execute(select(Tile.id, _UNTOUCHED).where(Tile.stale)).all()
    store.in_turns([tile_id for tile_id, untouched in stale if not untouched], refresh_if_stale)
    store.in_turns(in_chunks([tile_id for tile_id, untouched in stale if untouched]), _refresh_untouched)
    with store.read() as session:  # Last, as refreshing a tile asks for one.
        recount = session.scalar(select(Sweep.id).where(_RECOUNT))
    if recount:
        recount_positives(store)
        with store.write() as session:
            session.execute(delete(Sweep).where(Sweep.id == recount))


def _carry_out(store: Store, sweep: Sweep) -> None:
    with store.read() as session:
        wanted = concerned(sweep.kind, sweep.subject, rules_in_force(session).annotators_per_tile)
        tile_ids = session.scalars(select(Tile.id).where(wanted)).all()
        step = session.get_one(Step, sweep.subject) if sweep.kind is SweepKind.TRAINING_SET else None
    if step or sweep.kind is SweepKind.TEST_SET:
        splits = division_of(step, tile_ids) if step else dict.fromkeys(tile_ids, Split.TEST)
        store.in_turns(in_chunks(tile_ids), partial(_move_across, sweep_id=sweep.id, splits=splits))
    else:
        store.in_turns(in_chunks(tile_ids), partial(set_on_tiles, stale=True))
    with store.write() as session:
        session.execute(delete(Sweep).where(Sweep.id == sweep.id))


def division_of(step: Step, tile_ids: Iterable[int]) -> dict[int, Split]:
    """The splits that a move across the test line has recorded for the training side."""
    named = {one: split for split in NAMED_IN_A_DIVISION for one in step.details.get(split.value, ())}
    return {one: named.get(one, Split.TRAIN) for one in tile_ids}


def _move_across(session: Session, tile_ids: Sequence[int], sweep_id: int, splits: dict[int, Split]) -> None:
    if (
        session.get(Sweep, sweep_id) is None
    ):  # Someone else has finished it, and may have moved them back since.
        return
    for split in Split:
        if moving := [one for one in tile_ids if splits[one] is split]:
            set_on_tiles(session, moving, split=split, interest=None, stale=Tile.stale | Tile.opened)


def set_on_tiles(session: Session, tile_ids: Sequence[int], **values: Any) -> None:
    session.execute(update(Tile).where(Tile.id.in_(tile_ids)).values(values))


def concerned(kind: SweepKind, subject: int | None, annotators_per_tile: int) -> ColumnElement[bool]:
    """At least the tiles that the change alters. `annotators_per_tile` is the number after it."""
    unfinished = Tile.state.in_(UNFINISHED)
    match kind:
        case SweepKind.FEWER_ANNOTATORS:
            return unfinished
        case SweepKind.MORE_ANNOTATORS:
            finished = Tile.state.in_([TileState.HELD, TileState.COMPLETE]) & ~Tile.settled
            return unfinished | (finished & _may_lack_answers(annotators_per_tile))
        case SweepKind.RULE | SweepKind.RELIABILITY:
            return Tile.disputed_of_tile.is_not(None) | (Tile.review_reasons > 0)
        case SweepKind.PERSON:
            answered = (Assignment.user_id == subject) & Assignment.annotation_id.is_not(None)
            return Tile.id.in_(select(Assignment.tile_id).where(answered))
        case SweepKind.MODEL:
            seen = Tile.id.in_(select(Prelabel.tile_id).where(Prelabel.model_id == subject))
            labelled = Tile.opened & (Tile.state != TileState.POOL) & (Tile.split == Split.TRAIN)
            return (Tile.review_reasons.bitwise_and(int(ReviewReason.MODEL_DIFFERS)) > 0) | (seen & labelled)
        case SweepKind.ROUND:
            return unfinished & (Tile.round_id != OPEN_ROUND.scalar_subquery())
        case SweepKind.TEST_SET:
            return (Tile.event_id == subject) & (Tile.split != Split.TEST)
        case SweepKind.TRAINING_SET:
            return (Tile.split == Split.TEST) & Tile.event_id.in_(select(Event.id).where(~Event.is_test))


def _may_lack_answers(annotators_per_tile: int) -> ColumnElement[bool]:
    counted = Assignment.annotation_id.is_not(None) & Assignment.gold.is_(None)
    counted &= ~exists().where(User.id == Assignment.user_id, User.left_out)
    votes, masks = (
        select(func.count())
        .where(Assignment.tile_id == Tile.id, Assignment.stage == stage, counted)
        .scalar_subquery()
        for stage in (Stage.VOTE, Stage.MASK)
    )
    return (masks < annotators_per_tile) & ((masks > 0) | (votes < annotators_per_tile))


def _refresh_untouched(session: Session, tile_ids: Sequence[int]) -> None:
    """What `refresh_tile` would derive, for a whole town at once. Any opened since are left to it."""
    wanted, round_id = rules_in_force(session).annotators_per_tile, open_round_id(session)
    untouched = update(Tile).where(Tile.id.in_(tile_ids), _UNTOUCHED)
    session.execute(untouched.values(votes_wanted=wanted, round_id=round_id, stale=False))
    for tile_id in session.scalars(select(Tile.id).where(Tile.id.in_(tile_ids), Tile.stale)).all():
        refresh_if_stale(session, tile_id)
