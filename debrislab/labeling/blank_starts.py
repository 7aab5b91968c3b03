"""Why a tile that is handed out for painting has no pre-label."""

from enum import StrEnum

from db.engines.store import Session
from db.models.predictions import any_model_prelabels, current_prelabel_id, is_for_scoring
from db.schema.project_record import rules_in_force
from db.schema.tables import Assignment, Tile
from db.schema.vocabulary import GoldUse


class WhyBlank(StrEnum):
    PRACTICE = "practice"
    SCORING = "scoring"
    NO_MODEL = "no-model"
    BLANK_PAINTER = "blank-painter"
    NOT_READY = "not-ready"


def why_blank(session: Session, tile: Tile, assignment: Assignment) -> WhyBlank:
    """An unseen check gets the reason that an ordinary tile would most often have."""
    if assignment.gold is GoldUse.PRACTICE:
        return WhyBlank.PRACTICE
    if is_for_scoring(session, tile):
        return WhyBlank.SCORING
    if not any_model_prelabels(session):
        return WhyBlank.NO_MODEL
    rules = rules_in_force(session)
    if assignment.gold:
        has_others = rules.annotators_per_tile > 1
    else:
        has_others = rules.people_for(tile) > 1 and current_prelabel_id(session, tile) is not None
    return WhyBlank.BLANK_PAINTER if has_others else WhyBlank.NOT_READY
