"""Handing each tile to N different people. Call inside `Store.write`, which makes a claim atomic."""

import random
import time
from collections.abc import Collection

from sqlalchemy import ColumnElement, Select, exists, func, or_, select
from sqlalchemy.orm import Session

from db.predictions import current_prelabel_id
from db.rounds import open_round_id
from db.tables import Assignment, Draft, Tile, User
from db.vocabulary import Stage, TileState

CLAIM_SECONDS = 30 * 60


def find_assignment(session: Session, tile_id: int, stage: Stage, user_id: int) -> Assignment | None:
    return session.get(Assignment, {"tile_id": tile_id, "stage": stage, "user_id": user_id})


def ensure_assignment(session: Session, tile: Tile, stage: Stage, user_id: int) -> Assignment:
    assignment = find_assignment(session, tile.id, stage, user_id)
    if assignment is None:
        assignment = Assignment(tile_id=tile.id, stage=stage, user_id=user_id)
        session.add(assignment)
        tile.opened = True
    return assignment


def claim_tiles(
    session: Session, user_id: int, stage: Stage, count: int, have: Collection[int]
) -> list[Tile]:
    """Renews the claims on `have`, and returns up to `count` other tiles.

    Work already begun comes first, then the tiles nearest to being finished.
    """
    open_tiles = _open_to(session, user_id, stage)
    held_by_user = _with_assignment(user_id, stage)
    for tile in session.scalars(open_tiles.where(Tile.id.in_(have), held_by_user)).all():
        _claim(session, tile, stage, user_id)

    chosen: dict[int, Tile] = {}
    claimed = _with_assignment(user_id, stage, Assignment.claimed_until > time.time())
    for source in (_begun(session, user_id, stage), open_tiles.where(claimed), open_tiles):
        unseen = source.where(Tile.id.not_in([*have, *chosen])).limit(count - len(chosen))
        for tile in session.scalars(unseen).all():
            chosen[tile.id] = tile
    for tile in session.scalars(open_tiles.where(Tile.id.in_(chosen))).all():
        _claim(session, tile, stage, user_id)
    return list(chosen.values())


def count_open(session: Session, user_id: int, stage: Stage) -> int:
    """How many tiles `claim_tiles` could give this person."""
    sources = (_open_to(session, user_id, stage), _begun(session, user_id, stage))
    first, second = (source.with_only_columns(Tile.id).order_by(None) for source in sources)
    return session.scalars(select(func.count()).select_from(first.union(second).subquery())).one()


def _with_assignment(user_id: int, stage: Stage, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    mine = (Assignment.tile_id == Tile.id, Assignment.stage == stage, Assignment.user_id == user_id)
    return exists().where(*mine, *conditions)


def _open_to(session: Session, user_id: int, stage: Stage) -> Select[Tile]:
    """Tiles with a slot that nobody else holds, and that this person has neither answered nor skipped."""
    wanted = Tile.votes_wanted if stage is Stage.VOTE else Tile.masks_wanted
    claims_of_others = select(func.count()).where(
        Assignment.tile_id == Tile.id,
        Assignment.stage == stage,
        Assignment.user_id != user_id,
        Assignment.claimed_until > time.time(),
    )
    done = or_(
        Assignment.annotation_id.is_not(None),
        Assignment.gold.is_not(None),
        Assignment.skipped_round_id == open_round_id(session),
    )
    tiles = select(Tile).where(
        wanted > 0,
        wanted > claims_of_others.scalar_subquery(),
        ~_with_assignment(user_id, stage, done),
        ~exists().where(User.id == user_id, User.left_out),
    )
    if stage is Stage.VOTE:
        # Whoever was asked to paint it knows that someone saw debris, and may have seen a pre-label.
        tiles = tiles.where(or_(Tile.masks_wanted == 0, ~_with_assignment(user_id, Stage.MASK)))
    return tiles.order_by(wanted, Tile.shuffle)


def _begun(session: Session, user_id: int, stage: Stage) -> Select[Tile]:
    """Tiles sent back to this person, gold tiles handed to them, and their drafts, even without a claim."""
    theirs = select(Assignment.tile_id).where(Assignment.user_id == user_id, Assignment.stage == stage)
    owed = or_(
        Assignment.sent_back_with.is_not(None),
        Assignment.gold.is_not(None) & Assignment.annotation_id.is_(None),
    )
    drafted = select(Draft.tile_id).where(Draft.user_id == user_id, Draft.stage == stage, Draft.saved_at > 0)
    still_matters = Tile.id.in_(drafted) & ~Tile.settled & (Tile.state != TileState.EXCLUDED)
    skipped = _with_assignment(user_id, stage, Assignment.skipped_round_id == open_round_id(session))
    return select(Tile).where(
        Tile.id.in_(drafted.union(theirs.where(owed))),
        still_matters | _with_assignment(user_id, stage, owed),
        ~skipped,
    )


def _claim(session: Session, tile: Tile, stage: Stage, user_id: int) -> None:
    first_time = find_assignment(session, tile.id, stage, user_id) is None
    assignment = ensure_assignment(session, tile, stage, user_id)
    if first_time and stage is Stage.MASK:
        assignment.prelabel_id = _draw_prelabel(session, tile)
    assignment.claimed_until = time.time() + CLAIM_SECONDS


def _draw_prelabel(session: Session, tile: Tile) -> int | None:
    """People follow a pre-label, so one painter of each tile starts blank.

    Until someone has, each newcomer does with a chance of one in the slots left. That is even
    over the N places, and certain for the last one, also when earlier painters have walked away.
    """
    prelabel_id = current_prelabel_id(session, tile)
    if prelabel_id is None or tile.annotators == 1:
        return prelabel_id
    painters = session.scalars(
        select(Assignment)
        .join(User)
        .where(Assignment.tile_id == tile.id, Assignment.stage == Stage.MASK)
        .where(~User.left_out, Assignment.gold.is_(None))
        .where(or_(Assignment.annotation_id.is_not(None), Assignment.claimed_until > time.time()))
    ).all()
    if any(painter.prelabel_id is None for painter in painters):
        return prelabel_id
    slots_left = tile.masks_wanted - sum(painter.annotation_id is None for painter in painters)
    return None if random.random() * slots_left < 1 else prelabel_id


def someone_else_can_answer(session: Session, tile: Tile, stage: Stage, user_id: int) -> bool:
    answered = select(Assignment.user_id).where(
        Assignment.tile_id == tile.id, Assignment.stage == stage, Assignment.annotation_id.is_not(None)
    )
    free = select(User.id).where(User.id != user_id, User.id.not_in(answered), ~User.disabled, ~User.left_out)
    return session.scalar(free.limit(1)) is not None
