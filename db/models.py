"""Trained models, and what the current one says of tiles."""

from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from consensus.classes import Mask
from db.errors import NotFound
from db.packing import pack, unpack
from db.tables import Model, Prelabel, Tile
from db.vocabulary import Finding, TileState


def list_models(session: Session) -> Sequence[Model]:
    return session.scalars(select(Model).order_by(Model.id.desc())).all()


def current_model(session: Session) -> Model | None:
    return session.scalar(select(Model).where(Model.is_current))


def add_model(session: Session, model: Model) -> None:
    session.add(model)
    session.flush()


def promote(session: Session, model_id: int) -> None:
    if session.get(Model, model_id) is None:
        raise NotFound(f"This project has no model {model_id}.")
    session.execute(update(Model).values(is_current=Model.id == model_id))
    session.execute(update(Tile).where(Tile.interest.is_not(None)).values(interest=None))
    disagreed = Tile.findings.bitwise_and(int(Finding.MODEL_DIFFERS)) > 0
    session.execute(update(Tile).where(disagreed).values(stale=True))


def store_prediction(
    session: Session, seen: Tile, model_id: int, mask: Mask, sure: Mask, interest: float
) -> None:
    """`seen` is the tile as the model saw it: if an ingest has replaced its pixels since, nothing is kept."""
    tile = session.get_one(Tile, seen.id)
    if tile.content_hash != seen.content_hash:
        return
    tile.interest = interest
    tile.stale = tile.state is not TileState.POOL  # The model may now disagree with its labels.
    made = select(Prelabel.id).where(Prelabel.tile_id == tile.id, Prelabel.model_id == model_id)
    if session.scalar(made) is None:
        session.add(Prelabel(tile_id=tile.id, model_id=model_id, mask=pack(mask), sure_mask=pack(sure)))


def current_prelabel_id(session: Session, tile: Tile) -> int | None:
    return session.scalar(
        select(Prelabel.id).join(Model).where(Prelabel.tile_id == tile.id, Model.is_current)
    )


def prelabel_mask(session: Session, tile: Tile, prelabel_id: int) -> Mask:
    return unpack(session.get_one(Prelabel, prelabel_id).mask, tile)


def sure_mask(session: Session, tile: Tile) -> Mask | None:
    """What the current model is sure of, if it has seen the tile."""
    prelabel_id = current_prelabel_id(session, tile)
    return unpack(session.get_one(Prelabel, prelabel_id).sure_mask, tile) if prelabel_id else None
