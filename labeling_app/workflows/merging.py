"""The mask that a tile's answers come to."""

import numpy as np

from consensus.classes import Mask, blank_mask
from consensus.rules import rule_named
from db.answers import TileAnswers
from db.packing import unpack
from labeling_app.workflows.project import Project


def consensus_mask(project: Project, answers: TileAnswers, rule: str | None = None) -> Mask:
    """By `rule`, else the project's. Where nobody has painted, it is blank."""
    if not answers.masks:
        return blank_mask(project.picture(answers.tile).valid)
    return rule_named(rule or project.settings.labeling.rule)(answers.stack())


def final_mask(project: Project, answers: TileAnswers, rule: str | None = None) -> Mask:
    """The lead's mask if the tile is settled, else the consensus."""
    if answers.tile.settled and answers.decision:
        return np.array(unpack(answers.decision.mask, answers.tile))
    return consensus_mask(project, answers, rule)
