"""Whether a new model may pre-label."""

from collections.abc import Sequence
from dataclasses import dataclass

from debrislab.messages.counting import counted
from debrislab.rounds.held_out_scores import HeldOutScore
from training.model_card import ModelCard

LUCK = 0.1
"""A lead in val Dice is put down to luck up to this, divided by the places with debris.

So few places can't give their own spread: in simulation a significance test kept worse models than this does.
"""


@dataclass(frozen=True)
class Verdict:
    promote: bool
    reason: str


@dataclass(frozen=True)
class Contender:
    id: int
    card: ModelCard
    on_val: HeldOutScore
    """On the same tiles as the others."""

    @property
    def positives_learnt(self) -> int:
        return self.card.dataset.train_positives if self.card.dataset else 0


def judge(new: Contender, rivals: Sequence[Contender], least_dice: float) -> Verdict:
    """It must win against each rival. The first that it loses to gives the reason."""
    verdicts = [_against(new, rival, least_dice) for rival in rivals] or [_alone(new, least_dice)]
    verdict = min(verdicts, key=lambda one: one.promote)
    return Verdict(
        verdict.promote, f"{'promoted' if verdict.promote else 'not promoted'}, as {verdict.reason}."
    )


def _alone(new: Contender, least_dice: float) -> Verdict:
    """A poor pre-label costs more time than none."""
    weighing, dice, how = new.card.weighing, new.on_val.dice, "val"
    if weighing and weighing.cross_validated:
        dice, how = weighing.kept_dice, "cross-validated"
    if dice is None:
        return Verdict(False, "no complete val tile has debris to score it on. Label more, or add ground")
    above = "above" if dice > least_dice else "not above"
    return Verdict(dice > least_dice, f"its {how} Dice of {dice:.3f} is {above} the minimum, {least_dice:g}")


def _against(new: Contender, rival: Contender, least_dice: float) -> Verdict:
    """Where val can't tell, the better bet is a model that has learnt from more labels."""
    own, other = new.on_val, rival.on_val
    seen = "it has no debris"
    if own.dice is not None and other.dice is not None:
        tiles = f"{counted(own.tiles, 'tile')}, {own.positives:,} with debris"
        seen = f"Dice {own.dice:.3f} against {other.dice:.3f} on {tiles}"
        if abs(own.dice - other.dice) > LUCK / own.places_with_debris:
            wins = own.dice > other.dice
            return Verdict(wins, f"it {'beats' if wins else 'loses to'} model {rival.id} on val ({seen})")
    tie = f"val can't tell it from model {rival.id} ({seen})"
    learnt = (
        f"of the project's tiles with debris ({new.positives_learnt:,} against {rival.positives_learnt:,})"
    )
    if new.positives_learnt <= rival.positives_learnt:
        return Verdict(False, f"{tie}, and it has learnt from no more {learnt}")
    if not (alone := _alone(new, least_dice)).promote:
        return Verdict(False, f"{tie}, and {alone.reason}")
    return Verdict(True, f"it has learnt from more {learnt}, and {tie}")
