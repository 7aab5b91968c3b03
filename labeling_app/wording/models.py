"""What a model is to its project."""

from collections.abc import Sequence

from db.schema.tables import Model


def role_of(model: Model, models: Sequence[Model]) -> str:
    if model.live:
        return "live, pre-labels now"
    if model.is_current:
        return "current" if any(other.live for other in models) else "pre-labels now"
    return ""
