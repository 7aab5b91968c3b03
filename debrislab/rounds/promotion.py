"""Whether a new model may pre-label."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Verdict:
    promote: bool
    reason: str


def judge(
    dice: float | None,
    current_dice: float | None,
    *,
    is_first: bool,
    first_model_min_dice: float,
    how: str = "val",
) -> Verdict:
    """Both figures are of the same val tiles. A poor pre-label costs more time than none."""
    if dice is None:
        return Verdict(
            False,
            "not promoted, as no complete val tile has debris to score it on. Label more of them.",
        )
    if is_first:
        bar, rival = first_model_min_dice, "the minimum for a first model"
    else:
        bar, rival = current_dice or 0.0, "the current model's"
    if dice > bar:
        return Verdict(True, f"promoted, as its {how} Dice of {dice:.3f} is above {rival}, {bar:.3f}.")
    return Verdict(False, f"not promoted, as its {how} Dice of {dice:.3f} is not above {rival}, {bar:.3f}.")
