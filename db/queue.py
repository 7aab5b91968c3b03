"""Handing each tile to N different people. Call inside `Store.write`, which makes a claim atomic."""

import random
import time
from collections.abc import Collection

from sqlalchemy import Select, func, or_, select
from sqlalchemy.orm import Session

from db.eligibility import SKIPPED, free_to_answer, has_assignment, someone_is_free
from db.predictions import current_prelabel_id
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
    open_tiles = _open_to(user_id, stage)
    held_by_user = has_assignment(user_id, stage)
    for tile in session.scalars(open_tiles.where(Tile.id.in_(have), held_by_user)).all():
        _claim(session, tile, stage, user_id)

    chosen: dict[int, Tile] = {}
    claimed = has_assignment(user_id, stage, Assignment.claimed_until > time.time())
    for source in (_begun(user_id, stage), open_tiles.where(claimed), open_tiles):
        unseen = source.where(Tile.id.not_in([*have, *chosen])).limit(count - len(chosen))
        for tile in session.scalars(unseen).all():
            chosen[tile.id] = tile
    for tile in session.scalars(open_tiles.where(Tile.id.in_(chosen))).all():
        _claim(session, tile, stage, user_id)
    return list(chosen.values())


def count_open(session: Session, user_id: int, stage: Stage) -> int:
    """How many tiles `claim_tiles` could give this person."""
    sources = (_open_to(user_id, stage), _begun(user_id, stage))
    first, second = (source.with_only_columns(Tile.id).order_by(None) for source in sources)
    return session.scalars(select(func.count()).select_from(first.union(second).subquery())).one()


def _open_to(user_id: int, stage: Stage) -> Select[Tile]:
    """Tiles with a slot that nobody else holds, and that this person has neither answered nor skipped."""
    wanted = Tile.votes_wanted if stage is Stage.VOTE else Tile.masks_wanted
    claims_of_others = select(func.count()).where(
        Assignment.tile_id == Tile.id,
        Assignment.stage == stage,
        Assignment.user_id != user_id,
        Assignment.claimed_until > time.time(),
    )
    has_room = (wanted > 0, wanted > claims_of_others.scalar_subquery())
    return select(Tile).where(*has_room, free_to_answer(user_id, stage)).order_by(wanted, Tile.shuffle)


def _begun(user_id: int, stage: Stage) -> Select[Tile]:
    """Tiles sent back to this person, gold tiles handed to them, and their drafts, even without a claim."""
    theirs = select(Assignment.tile_id).where(Assignment.user_id == user_id, Assignment.stage == stage)
    owed = or_(
        Assignment.sent_back_with.is_not(None),
        Assignment.gold.is_not(None) & Assignment.annotation_id.is_(None),
    )
    drafted = select(Draft.tile_id).where(Draft.user_id == user_id, Draft.stage == stage, Draft.saved_at > 0)
    still_matters = Tile.id.in_(drafted) & ~Tile.settled & (Tile.state != TileState.EXCLUDED)
    skipped = has_assignment(user_id, stage, SKIPPED)
    return select(Tile).where(
        Tile.id.in_(drafted.union(theirs.where(owed))),
        still_matters | has_assignment(user_id, stage, owed),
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
    drawn = session.scalars(
        select(Assignment)
        .join(User)
        .where(Assignment.tile_id == tile.id, Assignment.stage == Stage.MASK)
        .where(~User.left_out, Assignment.gold.is_(None))
    ).all()
    painters = [one for one in drawn if one.annotation_id or (one.claimed_until or 0) > time.time()]
    if any(painter.prelabel_id is None for painter in painters):
        return prelabel_id
    # Someone whose claim has lapsed may yet come back with the pre-label they were given.
    absent = sum(one.prelabel_id is not None for one in drawn if one not in painters)
    slots_left = tile.masks_wanted - sum(painter.annotation_id is None for painter in painters) - absent
    return None if random.random() * slots_left < 1 else prelabel_id


def someone_else_can_answer(session: Session, tile: Tile, stage: Stage, user_id: int) -> bool:
    return (
        session.scalar(select(Tile.id).where(Tile.id == tile.id, someone_is_free(stage, User.id != user_id)))
        is not None
    )
