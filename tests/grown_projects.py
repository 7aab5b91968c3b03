"""A project after months of work, made in seconds: a few tiles get real answers, and their rows are copied.

All its tiles show one picture, and the same three people have answered every one of them.
"""

import math
import random
import uuid
from collections import defaultdict

from sqlalchemy import delete, insert, select, update

from db.review.tile_state import refresh_tile
from db.schema.tables import Annotation, Assignment, Draft, OverlapRecord, Receipt, Round, Tile, User
from db.schema.tallies import start_counting, stop_counting
from db.schema.vocabulary import Split, Stage, TileState
from db.tiles.events import fix_grid
from db.tiles.records import cell_origin
from db.tiles.rounds import SHUFFLE_RANGE
from tests.projects import add_team, answer_tile, box, make_project

ROUND = 200
NEGATIVE, AGREED, CONTESTED, PAINTING, VOTING, POOL = range(1, 7)
OF_A_TILE = (Annotation, Assignment, Draft, OverlapRecord)
TILES_AT_ONCE = 10_000


def grown_project(folder, tiles, masks, size=32):
    """As many negative tiles as painted ones, a twentieth of those held, and an open round half voted on."""
    project = make_project(folder, tiles=POOL, size=size, rounds={"tiles": ROUND})
    team = add_team(project)
    _answer_originals(project, team, size)
    painted = math.ceil(masks / len(team))
    done = [kind for n in range(painted) for kind in (NEGATIVE, AGREED if n % 20 else CONTESTED)]
    open_round = math.ceil(len(done) / ROUND) + 1
    plan = [(kind, 1 + n // ROUND) for n, kind in enumerate(done)]
    plan += [(kind, open_round) for kind in (PAINTING, VOTING) * (ROUND // 2)]
    plan += [(POOL, None)] * (tiles - len(plan))
    random.Random(0).shuffle(plan)
    with project.store.write() as session:
        fix_grid(session, 1, 32616, 50)
        session.add_all(Round(id=number) for number in range(2, open_round + 1))
        session.execute(update(User).values(active_at=session.get_one(Round, 1).opened_at))
        stop_counting(session.connection())
        _copy_originals(session.connection(), plan)
        start_counting(session.connection())
    with project.store.write() as session:
        _require_as_derived(session)
    return project, team


def _answer_originals(project, team, size):
    pile, elsewhere = box(0, 0, size // 3, 2, size), box(size // 2, size // 2, size // 2, 1, size)
    for tile_id in (NEGATIVE, AGREED, CONTESTED, PAINTING):
        answer_tile(project, tile_id, dict.fromkeys(team, tile_id != NEGATIVE), seconds=2)
    answer_tile(project, AGREED, dict.fromkeys(team, pile))
    answer_tile(project, CONTESTED, dict(zip(team, [pile, pile, pile + elsewhere], strict=True)))
    with project.store.write() as session:
        session.add_all(
            Draft(user_id=user.id, tile_id=tile_id, stage=Stage.MASK, version=1, seconds=0)
            for user in team
            for tile_id in (AGREED, CONTESTED)
        )
        pooled = {"state": TileState.POOL, "annotators": None, "votes_wanted": 0}
        session.execute(update(Tile).where(Tile.id == POOL).values(pooled))


def _copy_originals(connection, plan):
    originals = {row["id"]: dict(row) for row in connection.execute(select(Tile)).mappings()}
    belongings = defaultdict(list)
    for table in OF_A_TILE:
        for row in connection.execute(select(table.__table__)).mappings():
            belongings[row["tile_id"]].append((table, dict(row)))
    for table in (*reversed(OF_A_TILE), Tile):
        connection.execute(delete(table))

    rng, side, rows = random.Random(0), math.isqrt(len(plan)), defaultdict(list)
    for tile_id, (kind, round_id) in enumerate(plan, 1):
        place = _place(tile_id, side, rng) | {"content_hash": originals[POOL]["content_hash"]}
        rows[Tile].append(originals[kind] | place | {"round_id": round_id})
        for table, original in belongings[kind]:
            row = original | {"tile_id": tile_id}
            if table is Annotation:
                row |= {"id": tile_id * 100 + row["id"], "round_id": round_id}
                receipt = uuid.UUID(int=rng.getrandbits(128)).hex
                rows[Receipt].append({"user_id": row["user_id"], "submission_id": receipt})
            elif table is Assignment:
                row["annotation_id"] += tile_id * 100
            rows[table].append(row)
        if tile_id % TILES_AT_ONCE == 0 or tile_id == len(plan):
            for table in (Tile, *OF_A_TILE, Receipt):
                if table in rows:
                    connection.execute(insert(table), rows.pop(table))


def _place(tile_id, side, rng):
    row, column = divmod(tile_id, side)
    return {
        **dict.fromkeys(("name", "name_key", "stem"), f"t{tile_id}"),
        "id": tile_id,
        "origin": cell_origin(column, row),
        "cell_column": column,
        "cell_row": row,
        "block": cell_origin(column // 4, row // 4),
        "split": Split.VAL if rng.random() < 0.2 else Split.TRAIN,
        **dict.fromkeys(("shuffle", "queue_place"), rng.randrange(SHUFFLE_RANGE)),
    }


def _require_as_derived(session):
    """Deriving a sample of the copies anew must change nothing."""
    sample = select(Tile).where(Tile.state != TileState.POOL).order_by(Tile.shuffle).limit(40)
    for tile in session.scalars(sample).all():
        before = {column.key: getattr(tile, column.key) for column in Tile.__table__.columns}
        del before["basis"]  # It names the answers by their ids.
        refresh_tile(session, tile)
        assert before == {key: getattr(tile, key) for key in before}, before
