"""What models say of tiles: pre-labels, scores on val, and which tiles are worth labeling."""

from collections.abc import Sequence
from enum import Enum, auto

from sqlalchemy import ColumnElement, bindparam, delete, exists, false, func, or_, select, update
from sqlalchemy.orm import Session

from consensus.classes import Mask
from db.engines.store import Store, in_chunks
from db.models.catalogue import current_model, list_models
from db.schema.packing import pack, unpack
from db.schema.tables import Annotation, Assignment, Model, Prelabel, Tile
from db.schema.vocabulary import UNFINISHED, Split, TileState
from db.tiles.check_sample import is_sampled

_ROWS_ONLY = {"synchronize_session": False}
_CURRENT = select(Prelabel.id).join(Model).where(Prelabel.tile_id == bindparam("tile"), Model.is_current)


def store_prediction(session: Session, seen: Tile, model_id: int, mask: Mask, sure: Mask) -> None:
    """`seen` is the tile as the model saw it: if an ingest has replaced it since, nothing is kept."""
    tile = session.get(Tile, seen.id)
    if tile is None or tile.content_hash != seen.content_hash or _find(session, tile.id, model_id):
        return
    session.add(Prelabel(tile_id=tile.id, model_id=model_id, mask=pack(mask), sure_mask=pack(sure)))
    # The model may disagree with its labels.
    tile.stale |= tile.opened and tile.state is not TileState.POOL and tile.split is Split.TRAIN


def _find(session: Session, tile_id: int, model_id: int) -> Prelabel | None:
    return session.scalar(select(Prelabel).where(Prelabel.tile_id == tile_id, Prelabel.model_id == model_id))


def predicted_mask(session: Session, tile: Tile, model_id: int) -> Mask | None:
    prediction = _find(session, tile.id, model_id)
    return unpack(prediction.mask, tile) if prediction else None


def current_prelabel_id(session: Session, tile: Tile) -> int | None:
    """None on val, test and check tiles: labels that follow the model would flatter its figures."""
    return (
        session.scalar(_CURRENT, {"tile": tile.id})
        if tile.split is Split.TRAIN and not tile.event.is_test and not is_sampled(session, tile)
        else None
    )


def prelabel_mask(session: Session, tile: Tile, prelabel_id: int) -> Mask:
    return unpack(session.get_one(Prelabel, prelabel_id).mask, tile)


def sure_mask(session: Session, tile: Tile) -> Mask | None:
    """What the current model is sure of, if it has seen the tile."""
    prelabel_id = current_prelabel_id(session, tile)
    return unpack(session.get_one(Prelabel, prelabel_id).sure_mask, tile) if prelabel_id else None


class Unseen(Enum):
    """Train tiles that the current model has yet to see, the most pressing first."""

    QUEUED = auto()
    RANKED = auto()
    """Those that top-ups will take."""
    LABELLED = auto()
    """Where it may find mistakes."""


def _lacking_prelabel(session: Session, which: Unseen) -> ColumnElement[bool]:
    queued = Tile.state.in_([*UNFINISHED, TileState.HELD])  # Said too, as it has an index.
    wanted = {
        Unseen.QUEUED: queued & or_(Tile.votes_wanted > 0, Tile.masks_wanted > 0),
        Unseen.RANKED: (Tile.state == TileState.POOL) & Tile.interest.is_not(None),
        Unseen.LABELLED: Tile.state.in_([TileState.HELD, TileState.COMPLETE]),
    }
    model = current_model(session)
    if model is None:
        return false()
    seen = exists().where(Prelabel.tile_id == Tile.id, Prelabel.model_id == model.id)
    return wanted[which] & (Tile.split == Split.TRAIN) & ~seen


def any_lacks_prelabel(session: Session, which: Unseen) -> bool:
    return session.scalar(select(Tile.id).where(_lacking_prelabel(session, which)).limit(1)) is not None


def count_lacking_prelabel(session: Session, which: Unseen) -> int:
    return session.scalars(select(func.count(Tile.id)).where(_lacking_prelabel(session, which))).one()


def tiles_lacking_prelabel(session: Session, which: Unseen, most: int) -> Sequence[Tile]:
    """In the order in which painters will meet them: those open for painting, then as they are voted on."""
    order = (Tile.masks_wanted == 0, Tile.masks_wanted, Tile.votes_wanted, Tile.queue_place, Tile.id)
    return session.scalars(
        select(Tile).where(_lacking_prelabel(session, which)).order_by(*order).limit(most)
    ).all()


def val_tiles_unseen_by(session: Session, model_id: int) -> Sequence[Tile]:
    seen = exists().where(Prelabel.tile_id == Tile.id, Prelabel.model_id == model_id)
    complete = select(Tile).where(Tile.split == Split.VAL, Tile.state == TileState.COMPLETE)
    return session.scalars(complete.where(~seen).order_by(Tile.id)).all()


def forget_deleted_models(store: Store) -> None:
    """Their answers go, but for the pre-labels that someone was given."""
    given = or_(*(exists().where(table.prelabel_id == Prelabel.id) for table in (Annotation, Assignment)))
    with store.read() as session:
        of_deleted = Prelabel.model_id.in_([model.id for model in list_models(session, deleted=True)])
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
