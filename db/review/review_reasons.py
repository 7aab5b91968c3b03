"""Measuring a tile's answers against each other and against the model, for the lead's queue."""

import numpy as np
from sqlalchemy.orm import Session

from consensus.classes import NO_DATA, NO_DEBRIS, Mask
from consensus.disputes import HoldSettings, differ_widely, measure_dispute
from consensus.overlap import overlap_of
from consensus.rules.majority import lower_median
from consensus.scores import confusion, dice
from db.models.predictions import prelabel_mask, sure_mask
from db.review.answers import TileAnswers
from db.schema.packing import unpack
from db.schema.vocabulary import ReviewReason
from db.statistics.overlaps import drop_overlap, store_overlap

NOTABLE_SHARE = 0.2
"""Of a dispute, for it to count as that kind."""


def measure_tile(session: Session, answers: TileAnswers, hold: HoldSettings) -> bool:
    """Records the tile's dispute, review reasons and overlap, and says whether it is contested."""
    tile, contested = answers.tile, False
    found = ReviewReason.SPLIT_VOTE if len(set(answers.verdicts.values())) > 1 else ReviewReason(0)
    tile.disputed_of_debris = tile.disputed_of_tile = None
    stack = answers.stack() if answers.masks else None
    if stack is not None and len(stack) > 1:
        dispute = measure_dispute(stack, hold.tolerance_px)
        tile.disputed_of_debris, tile.disputed_of_tile = dispute.share_of_debris, dispute.share_of_tile
        contested = dispute.is_contested(hold)
        if dispute.share_of_tile > hold.share_of_tile:
            found |= ReviewReason.LONE_REGION if dispute.lone_share >= NOTABLE_SHARE else 0
            found |= ReviewReason.LOW_OR_HIGH if 1 - dispute.lone_share >= NOTABLE_SHARE else 0
        found |= _compare_painters(session, answers, stack, hold)
    else:
        drop_overlap(session, tile)
    tile.review_reasons = int(found | _compare_with_model(session, answers, stack, hold))
    return contested


def _compare_painters(
    session: Session, answers: TileAnswers, stack: Mask, hold: HoldSettings
) -> ReviewReason:
    had_prelabel = [mask.had_prelabel for mask in answers.masks]
    model_dice: list[float | None] = [None] * len(stack)
    if shown := next((mask.prelabel_id for mask in answers.masks if mask.prelabel_id), None):
        # Someone who started blank is compared with what the others were shown.
        for place, answer in enumerate(answers.masks):
            if not answer.prelabel_lost:
                prelabel = prelabel_mask(session, answers.tile, answer.prelabel_id or shown)
                model_dice[place] = dice(confusion(prelabel, stack[place]))
    store_overlap(session, answers.tile, overlap_of(stack, answers.painter_ids), had_prelabel, model_dice)

    led = np.array(had_prelabel)
    if (
        led.any()
        and not led.all()
        and differ_widely(lower_median(stack[led]), lower_median(stack[~led]), hold)
    ):
        return ReviewReason.BLANK_DIFFERS
    return ReviewReason(0)


def _compare_with_model(
    session: Session, answers: TileAnswers, stack: Mask | None, hold: HoldSettings
) -> ReviewReason:
    tile, decision = answers.tile, answers.decision
    sure = sure_mask(session, tile)
    if sure is None:
        return ReviewReason(0)
    if decision and decision.mask:
        label = unpack(decision.mask, tile)
    elif stack is not None:
        label = lower_median(stack)
    elif answers.votes and not any(answers.verdicts.values()):
        label = np.full_like(sure, NO_DEBRIS)
    else:
        return ReviewReason(0)
    # Where the model is unsure, it is taken to agree.
    opinion = np.where(sure == NO_DATA, label, sure).astype(np.uint8)
    return ReviewReason.MODEL_DIFFERS if differ_widely(label, opinion, hold) else ReviewReason(0)
