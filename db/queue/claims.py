"""Handing each tile to N different people. Call inside `Store.write`, which makes a claim atomic."""

import random
import time
from collections.abc import Collection, Sequence
from itertools import chain

from sqlalchemy import Select, bindparam, select
from sqlalchemy.orm import Session

from db.models.predictions import current_prelabel_id
from db.queue.eligibility import someone_is_free
from db.queue.queries import queue_queries
from db.schema.project_record import rules_in_force
from db.schema.tables import Assignment, Tile, User
from db.schema.vocabulary import Stage

CLAIM_SECONDS = {Stage.VOTE: 5 * 60, Stage.MASK: 30 * 60}
"""A closed tab holds its tiles this long. A vote given twice wastes seconds, but a mask minutes."""

_ASSIGNMENT = select(Assignment).filter_by(
    tile_id=bindparam("tile"), stage=bindparam("stage"), user_id=bindparam("person")
)
_PAINTERS = (
    select(Assignment)
    .join(User)
    .where(Assignment.tile_id == bindparam("tile"), Assignment.stage == Stage.MASK)
    .where(~User.left_out, Assignment.gold.is_(None))
)


def find_assignment(session: Session, tile_id: int, stage: Stage, user_id: int) -> Assignment | None:
    return session.scalar(_ASSIGNMENT, {"tile": tile_id, "stage": stage, "person": user_id})


def ensure_assignment(session: Session, tile: Tile, stage: Stage, user_id: int) -> Assignment:
    return find_assignment(session, tile.id, stage, user_id) or _assign(session, tile, stage, user_id)


def _assign(session: Session, tile: Tile, stage: Stage, user_id: int) -> Assignment:
    assignment = Assignment(tile_id=tile.id, stage=stage, user_id=user_id)
    session.add(assignment)
    tile.opened = True
    return assignment


def claim_tiles(
    session: Session, user_id: int, stage: Stage, count: int, have: Collection[int]
) -> list[Tile]:
    """Renews the claims on `have`, and returns up to `count` other tiles.

    One that was sent back comes first, even for a `count` of 0. Then come work already begun, the
    check sample, and the tiles nearest to being finished.
    """
    queries, who = queue_queries(stage), {"person": user_id, "now": time.time()}
    until = time.time() + CLAIM_SECONDS[stage]
    chosen: list[Tile] = []

    def choose(source: Select[Tile], count: int = count) -> Sequence[Tile]:
        if len(chosen) >= count:
            return []
        taken = [*have, *(tile.id for tile in chosen)]
        tiles = session.scalars(source, who | {"tiles": taken, "most": count - len(chosen)}).all()
        chosen.extend(tiles)
        return tiles

    if stage is Stage.MASK:
        choose(queries.sent_back, max(count, 1))
    if theirs := [
        *have,
        *(tile.id for source in (queries.begun, queries.claimed) for tile in choose(source)),
    ]:
        session.execute(queries.renew, who | {"tiles": theirs, "until": until})
    for tile in chain.from_iterable(map(choose, (queries.sampled, queries.free))):
        assignment = find_assignment(session, tile.id, stage, user_id)
        if assignment is None:
            prelabel_id = _draw_prelabel(session, tile) if stage is Stage.MASK else None
            assignment = _assign(session, tile, stage, user_id)
            assignment.prelabel_id = prelabel_id
        assignment.claimed_until = until
    return chosen


def unwanted_tiles(session: Session, user_id: int, stage: Stage, have: Collection[int]) -> Sequence[int]:
    """Of the tiles that an editor holds, those answered elsewhere, taken by others, not needed or removed."""
    asked = {"person": user_id, "now": time.time(), "tiles": list(have)}
    gone = set(have) - set(session.scalars(select(Tile.id).where(Tile.id.in_(have))))
    return [*session.scalars(queue_queries(stage).unwanted, asked), *sorted(gone)]


def _draw_prelabel(session: Session, tile: Tile) -> int | None:
    """People follow a pre-label, so one painter of each tile starts blank.

    Until someone has, each newcomer does with a chance of one in the slots left. That is even
    over the N places, and certain for the last one, also when earlier painters have walked away.
    """
    prelabel_id = current_prelabel_id(session, tile)
    if prelabel_id is None or rules_in_force(session).people_for(tile) == 1:
        return prelabel_id
    drawn = session.scalars(_PAINTERS, {"tile": tile.id}).all()
    painters = [one for one in drawn if one.annotation_id or (one.claimed_until or 0) > time.time()]
    if any(not painter.had_prelabel for painter in painters):
        return prelabel_id
    # Someone whose claim has lapsed may yet come back with the pre-label they were given.
    absent = sum(one.had_prelabel for one in drawn if one not in painters)
    slots_left = tile.masks_wanted - sum(painter.annotation_id is None for painter in painters) - absent
    return None if random.random() * slots_left < 1 else prelabel_id


def someone_else_can_answer(session: Session, tile: Tile, stage: Stage, user_id: int) -> bool:
    return (
        session.scalar(select(Tile.id).where(Tile.id == tile.id, someone_is_free(stage, User.id != user_id)))
        is not None
    )
