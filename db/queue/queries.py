"""The queue's SQL. It is built once a stage, as building it takes longer than running it."""

from dataclasses import dataclass
from functools import cache

from sqlalchemy import Double, Select, Update, bindparam, exists, func, select, union, update

from db.column_types import WHOLE
from db.queue.eligibility import SKIPPED, free_to_answer, has_assignment
from db.schema.tables import Annotation, Assignment, CheckTile, Draft, Tile
from db.schema.vocabulary import Stage, TileState

PERSON, _NOW = bindparam("person", type_=WHOLE), bindparam("now", type_=Double)
_TILES, _MOST = bindparam("tiles", type_=WHOLE, expanding=True), bindparam("most", type_=WHOLE)


@dataclass(frozen=True)
class QueueQueries:
    """All take `person` and `now`. The first five give up to `most` tiles that are not among `tiles`."""

    sent_back: Select[Tile]
    begun: Select[Tile]
    claimed: Select[Tile]
    sampled: Select[Tile]
    free: Select[Tile]
    renew: Update
    """Claims `until` then those of the `tiles` that the person was handed, and that still have room."""
    unwanted: Select[int]
    """Those of the `tiles` that the person would not be given now."""
    count: Select[int]
    """Of the begun tiles and the `most` free ones."""


@cache
def queue_queries(stage: Stage) -> QueueQueries:
    wanted = Tile.votes_wanted if stage is Stage.VOTE else Tile.masks_wanted
    claims_of_others = select(func.count()).where(
        Assignment.tile_id == Tile.id,
        Assignment.stage == stage,
        Assignment.user_id != PERSON,
        Assignment.claimed_until > _NOW,
    )
    # A slot that nobody else holds, on a tile that this person has neither answered nor skipped.
    is_open = (wanted > claims_of_others.scalar_subquery()) & free_to_answer(PERSON, stage)
    free, begun = select(Tile).where(wanted > 0, is_open), _begun(stage)
    theirs = (Assignment.user_id == PERSON, Assignment.stage == stage)
    claimed = Tile.id.in_(select(Assignment.tile_id).where(*theirs, Assignment.claimed_until > _NOW))
    in_sample = Tile.id.in_(select(CheckTile.tile_id))

    def first(tiles: Select[Tile]) -> Select[Tile]:
        return tiles.where(Tile.id.not_in(_TILES)).limit(_MOST)

    order = (wanted, Tile.queue_place, Tile.id)
    renewable = select(Tile.id).where(Tile.id.in_(_TILES), is_open)
    some_free = free.with_only_columns(Tile.id).limit(_MOST).subquery()
    return QueueQueries(
        sent_back=first(select(Tile).where(Tile.id.in_(sent_back_to_person(stage))).order_by(Tile.id)),
        begun=first(begun.order_by(Tile.id)),
        claimed=first(select(Tile).where(claimed, is_open).order_by(*order)),
        # As `wanted + 0` has no index, the database begins with the sample's few rows.
        sampled=first(select(Tile).where(in_sample, is_open).order_by(wanted + 0, Tile.shuffle, Tile.id)),
        free=first(free.order_by(*order)),
        renew=update(Assignment)
        .where(*theirs, Assignment.tile_id.in_(renewable))
        .values(claimed_until=bindparam("until"))
        .execution_options(dml_strategy="core_only"),
        unwanted=select(Tile.id).where(
            Tile.id.in_(_TILES), ~is_open, Tile.id.not_in(begun.with_only_columns(Tile.id).correlate(None))
        ),
        count=select(func.count()).select_from(
            union(select(some_free), begun.with_only_columns(Tile.id)).subquery()
        ),
    )


def sent_back_to_person(stage: Stage) -> Select[int]:
    theirs = select(Assignment.tile_id).where(Assignment.user_id == PERSON, Assignment.stage == stage)
    return theirs.where(Assignment.sent_back_with.is_not(None), SKIPPED.is_not(True))


def _begun(stage: Stage) -> Select[Tile]:
    """Tiles sent back to this person, gold tiles handed to them, and their drafts, even without a claim."""
    theirs = select(Assignment.tile_id).where(Assignment.user_id == PERSON, Assignment.stage == stage)
    sent_back = Assignment.sent_back_with.is_not(None)
    gold = Assignment.gold.is_not(None) & Assignment.annotation_id.is_(None)
    drafted = select(Draft.tile_id).where(Draft.user_id == PERSON, Draft.stage == stage, Draft.saved_at > 0)
    says_no = exists().where(Annotation.id == Assignment.annotation_id, ~Annotation.positive)
    # Strokes from before a change of vote would make the tile positive again.
    is_dropped = ~Tile.positive & has_assignment(PERSON, Stage.VOTE, says_no)
    still_matters = Tile.id.in_(drafted) & ~Tile.settled & (Tile.state != TileState.EXCLUDED) & ~is_dropped
    return select(Tile).where(
        Tile.id.in_(union(drafted, theirs.where(sent_back), theirs.where(gold))),
        still_matters | has_assignment(PERSON, stage, sent_back | gold),
        ~has_assignment(PERSON, stage, SKIPPED),
    )
