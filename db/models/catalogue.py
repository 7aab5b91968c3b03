"""The project's models."""

from collections.abc import Sequence
from itertools import count

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from consensus.errors import NotFound
from db.column_types import ID_LIMIT
from db.schema.tables import Model, RemovedTile, Sweep
from db.schema.vocabulary import SweepKind


def list_models(session: Session, *, deleted: bool = False) -> Sequence[Model]:
    """The newest first."""
    return session.scalars(select(Model).where(Model.deleted == deleted).order_by(Model.id.desc())).all()


def get_model(session: Session, model_id: int) -> Model:
    model = session.get(Model, model_id) if 0 < model_id < ID_LIMIT else None
    if model is None:
        raise NotFound(f"This project has no model {model_id}.")
    if model.deleted:
        raise NotFound(f"Model {model_id} has been deleted. Choose another.")
    return model


def current_model(session: Session) -> Model | None:
    return session.scalar(select(Model).where(Model.is_current))


def live_model(session: Session) -> Model | None:
    return session.scalar(select(Model).where(Model.live, ~Model.deleted))


def keep(model: Model) -> None:
    """A live model becomes an ordinary one, which no refit replaces."""
    model.live = False


def next_number(session: Session, *, live: bool = False) -> int:
    """People see it, so it has no gaps. Removed tiles may name that of a stopped retrain in advance."""
    taken = set(session.scalars(select(Model.id)))
    if live:
        taken.update(*session.scalars(select(RemovedTile.model_ids)))
    return next(number for number in count(1) if number not in taken)


def add_model(session: Session, model: Model) -> None:
    model.id = next_number(session, live=bool(model.live))
    session.add(model)
    session.flush()


def promote(session: Session, model_id: int) -> None:
    """`db.history.sweeps.catch_up` then finds the tiles on which this model disagrees with the labels."""
    keep(get_model(session, model_id))
    session.execute(update(Model).values(is_current=Model.id == model_id))
    session.add(Sweep(kind=SweepKind.MODEL, subject=model_id))
