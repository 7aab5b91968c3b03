"""Whether a live model may pre-label. Only tiles with debris count, as painters meet no others."""

from consensus.intervals import Places
from consensus.scores import Confusion, confidence_in_higher_dice, dice
from debrislab.messages.counting import counted
from debrislab.rounds.promotion import Verdict

CLEARLY = 0.9


def judge_alone(held_out: Confusion, least_dice: float) -> Verdict:
    """`held_out` is (tiles, 3, 3)."""
    score = dice(held_out.sum(0)) or 0
    said = f"Its cross-validated Dice on {counted(len(held_out), 'tile')} with debris is {score:.2f}"
    if score > least_dice:
        return Verdict(True, f"{said}.")
    return Verdict(False, f"{said}, and a pre-label needs more than {least_dice:g}.")


def judge_against(
    held_out: Confusion, rivals: Confusion, places: Places, rival_id: int, *, leads: bool
) -> Verdict:
    """Both are of the same tiles. Unless a ridge `leads` already, it must win clearly."""
    own, other = (dice(counts.sum(0)) or 0 for counts in (held_out, rivals))
    wins = own > other and (leads or confidence_in_higher_dice(held_out, rivals, places) >= CLEARLY)
    said = (
        f"On {counted(len(held_out), 'tile')} with debris that model {rival_id} has not learnt from, its "
        f"cross-validated Dice is {own:.2f}, and that model's {other:.2f}"
    )
    return Verdict(wins, f"{said}, which is too close to tell." if own > other and not wins else f"{said}.")
