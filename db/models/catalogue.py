"""The project's models."""

from collections.abc import Sequence

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from consensus.errors import NotFound
from db.column_types import ID_LIMIT
from db.schema.tables import Model, Sweep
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


def add_model(session: Session, model: Model) -> None:
    model.id = (session.scalar(select(func.max(Model.id))) or 0) + 1  # People see it, so it has no gaps.
    session.add(model)
    session.flush()


def promote(session: Session, model_id: int) -> None:
    """`db.history.sweeps.catch_up` then finds the tiles on which this model disagrees with the labels."""
    session.execute(update(Model).values(is_current=Model.id == get_model(session, model_id).id))
    session.add(Sweep(kind=SweepKind.MODEL, subject=model_id))
