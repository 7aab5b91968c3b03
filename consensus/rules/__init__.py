"""Aggregation rules: each turns a stack of masks, (annotators, height, width), into one mask."""

from collections.abc import Callable

from consensus.classes import Mask
from consensus.errors import DebrislabError
from consensus.rules.ceiling_mean import ceiling_mean

Rule = Callable[[Mask], Mask]

DEFAULT_RULE = "ceiling-mean"
RULES: dict[str, Rule] = {DEFAULT_RULE: ceiling_mean}


def rule_named(name: str) -> Rule:
    if name not in RULES:
        raise DebrislabError(f"There is no consensus rule '{name}'. Choose one of: {', '.join(RULES)}.")
    return RULES[name]
