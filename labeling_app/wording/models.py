"""What a model is to its project."""

from collections.abc import Sequence

from db.schema.tables import Model
from debrislab.rounds.held_out_scores import HeldOutScore


def role_of(model: Model, models: Sequence[Model]) -> str:
    if model.live:
        return "live, pre-labels now"
    if model.is_current:
        return "current" if any(other.live for other in models) else "pre-labels now"
    return ""


def score_in_words(model: Model, on_test: HeldOutScore | None) -> str:
    if on_test:
        return str(on_test)
    if model.val_dice is None:
        return "No test score."
    return f"No test score. Dice was {model.val_dice:.2f} on the val tiles, which helped to choose it."
