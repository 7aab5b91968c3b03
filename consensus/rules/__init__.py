"""Aggregation rules: each turns a stack of masks, (annotators, height, width), into one mask."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from consensus.classes import Mask
from consensus.errors import DebrislabError
from consensus.reliability import Reliability
from consensus.rules.ceiling_mean import ceiling_mean
from consensus.rules.majority import lower_median
from consensus.rules.weighted import weighted


@dataclass(frozen=True)
class Rule:
    merge: Callable[[Mask, Sequence[int], Reliability], Mask]
    """Takes the masks, whose they are, and what is known of those people."""
    meaning: str
    learns: bool = False


DEFAULT_RULE = "ceiling-mean"
RULES = {
    DEFAULT_RULE: Rule(
        lambda masks, *_: ceiling_mean(masks), "The mean, rounded up. It keeps every lone mark."
    ),
    "majority": Rule(
        lambda masks, *_: lower_median(masks), "The middle answer. A tie goes to the lower class."
    ),
    "weighted": Rule(
        weighted, "A vote in which people count as much as they have proved reliable.", learns=True
    ),
}


def rule_named(name: str) -> Rule:
    if name not in RULES:
        raise DebrislabError(f"There is no consensus rule '{name}'. Choose one of: {', '.join(RULES)}.")
    return RULES[name]
