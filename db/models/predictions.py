"""What models say of tiles: pre-labels, scores on val, and which tiles are worth labeling."""

from collections.abc import Sequence
from enum import Enum, auto

from sqlalchemy import ColumnElement, bindparam, delete, exists, false, func, or_, select, update
from sqlalchemy.orm import Session

from consensus.classes import Mask
from db.engines.store import Store, in_chunks
from db.models.catalogue import current_model
from db.schema.packing import pack, unpack
from db.schema.tables import Annotation, Assignment, Model, Prelabel, Tile
from db.schema.vocabulary import UNFINISHED, Split, TileState
from db.tiles.check_sample import is_sampled

_ROWS_ONLY = {"synchronize_session": False}
_OF_TILE = select(Prelabel.id).join(Model).where(Prelabel.tile_id == bindparam("tile"))
_PRELABELS = Model.is_current | (Model.live & ~Model.deleted)
_CURRENT = _OF_TILE.where(Model.is_current)
_OFFERED = _OF_TILE.where(_PRELABELS).order_by(Model.is_current).limit(1)
_ANY_PRELABELS = select(Model.id).where(_PRELABELS).limit(1)
_QUEUED = (
    Tile.state.in_([*UNFINISHED, TileState.HELD])  # Said too, as it has an index.
    & or_(Tile.votes_wanted > 0, Tile.masks_wanted > 0)
)
_PAINTING_ORDER = (Tile.masks_wanted == 0, Tile.masks_wanted, Tile.votes_wanted, Tile.queue_place, Tile.id)
"""As painters will meet them: those open for painting, then as they are voted on."""
LIVE_LOOKAHEAD = 200
"""Tiles at the head of the queue. A live model is replaced before painters get further."""


def store_prediction(session: Session, seen: Tile, model_id: int, mask: Mask, sure: Mask) -> None:
    """`seen` is the tile as the model saw it: if an ingest has replaced it since, nothing is kept."""
    tile = session.get(Tile, seen.id)
    if tile is None or tile.content_hash != seen.content_hash or _find(session, tile.id, model_id):
        return
    session.add(Prelabel(tile_id=tile.id, model_id=model_id, mask=pack(mask), sure_mask=pack(sure)))
    if not session.get_one(Model, model_id).live:  # The model may disagree with its labels.
        tile.stale |= tile.opened and tile.state is not TileState.POOL and tile.split is Split.TRAIN


def _find(session: Session, tile_id: int, model_id: int) -> Prelabel | None:
    return session.scalar(select(Prelabel).where(Prelabel.tile_id == tile_id, Prelabel.model_id == model_id))


def predicted_mask(session: Session, tile: Tile, model_id: int) -> Mask | None:
    prediction = _find(session, tile.id, model_id)
    return unpack(prediction.mask, tile) if prediction else None


def is_for_scoring(session: Session, tile: Tile) -> bool:
    """Val, test and check tiles get no pre-label: labels that follow a model would flatter its figures."""
    return tile.split is not Split.TRAIN or tile.event.is_test or is_sampled(session, tile)


def current_prelabel_id(session: Session, tile: Tile) -> int | None:
    """The live model's, or else the current one's."""
    return None if is_for_scoring(session, tile) else session.scalar(_OFFERED, {"tile": tile.id})


def any_model_prelabels(session: Session) -> bool:
    return session.scalar(_ANY_PRELABELS) is not None


def prelabel_mask(session: Session, tile: Tile, prelabel_id: int) -> Mask:
    return unpack(session.get_one(Prelabel, prelabel_id).mask, tile)


def sure_mask(session: Session, tile: Tile) -> Mask | None:
    """What the current model is sure of. A live one would change the lead's queue with every refit."""
    prelabel_id = None if is_for_scoring(session, tile) else session.scalar(_CURRENT, {"tile": tile.id})
    return unpack(session.get_one(Prelabel, prelabel_id).sure_mask, tile) if prelabel_id else None


class Unseen(Enum):
    """Tiles that the current model has yet to see, the most pressing first."""

    QUEUED = auto()
    RANKED = auto()
    """Those that top-ups will take."""
    LABELLED = auto()
    """Where it may find mistakes."""
    TEST = auto()


def _unseen_by(model_id: int | None) -> ColumnElement[bool]:
    return ~exists().where(Prelabel.tile_id == Tile.id, Prelabel.model_id == model_id)


def _lacking_prelabel(session: Session, which: Unseen) -> ColumnElement[bool]:
    wanted = {
        Unseen.QUEUED: _QUEUED,
        Unseen.RANKED: (Tile.state == TileState.POOL) & Tile.interest.is_not(None),
        Unseen.LABELLED: Tile.state.in_([TileState.HELD, TileState.COMPLETE]),
        Unseen.TEST: Tile.state == TileState.COMPLETE,
    }
    model, split = current_model(session), Split.TEST if which is Unseen.TEST else Split.TRAIN
    return wanted[which] & (Tile.split == split) & _unseen_by(model.id) if model else false()


def any_lacks_prelabel(session: Session, which: Unseen) -> bool:
    return session.scalar(select(Tile.id).where(_lacking_prelabel(session, which)).limit(1)) is not None


def count_lacking_prelabel(session: Session, which: Unseen) -> int:
    return session.scalars(select(func.count(Tile.id)).where(_lacking_prelabel(session, which))).one()


def tiles_lacking_prelabel(session: Session, which: Unseen, most: int) -> Sequence[Tile]:
    lacking = select(Tile).where(_lacking_prelabel(session, which))
    return session.scalars(lacking.order_by(*_PAINTING_ORDER).limit(most)).all()


def tiles_lacking_live_prelabel(session: Session, model_id: int | None, most: int) -> Sequence[Tile]:
    """None stands for a model that is yet to be added."""
    head = select(Tile.id).where(_QUEUED, Tile.split == Split.TRAIN).order_by(*_PAINTING_ORDER)
    lacking = select(Tile).where(
        Tile.id.in_(head.limit(LIVE_LOOKAHEAD).correlate(None)), _unseen_by(model_id)
    )
    return session.scalars(lacking.order_by(*_PAINTING_ORDER).limit(most)).all()


def complete_tiles_unseen_by(session: Session, model_id: int, split: Split) -> Sequence[Tile]:
    complete = select(Tile).where(Tile.split == split, Tile.state == TileState.COMPLETE)
    return session.scalars(complete.where(_unseen_by(model_id)).order_by(Tile.id)).all()


def forget_deleted_models(store: Store) -> None:
    """Their answers go, but for the pre-labels that someone was given."""
    given = or_(*(exists().where(table.prelabel_id == Prelabel.id) for table in (Annotation, Assignment)))
    given |= Prelabel.exported
    with store.read() as session:
        of_deleted = Prelabel.model_id.in_(select(Model.id).where(Model.deleted))
        unused = session.scalars(select(Prelabel.id).where(of_deleted, ~given)).all()

    def forget(session: Session, ids: Sequence[int]) -> None:
        session.execute(delete(Prelabel).where(Prelabel.id.in_(ids), ~given), execution_options=_ROWS_ONLY)

    store.in_turns(in_chunks(unused), forget)


def store_ranking(store: Store, best_first: Sequence[int]) -> None:
    with store.read() as session:
        ranked = session.scalars(select(Tile.id).where(Tile.interest.is_not(None))).all()
    interests = dict.fromkeys(ranked) | {tile_id: -place for place, tile_id in enumerate(best_first)}

    def store_interest(session: Session, tile_id: int) -> None:
        session.execute(update(Tile).where(Tile.id == tile_id).values(interest=interests[tile_id]))

    store.in_turns(interests, store_interest)
