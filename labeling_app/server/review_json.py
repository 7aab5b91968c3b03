"""Tiles under review, in the form that the desk reads."""

from typing import Any

from consensus.runs import to_runs
from db.schema.tables import Decision, Tile
from db.schema.vocabulary import ReviewReason, TileState
from debrislab.review.reviewing import TileReview
from labeling_app.server.task_json import surroundings_json, tile_json


def queue_item_json(tile: Tile, basis: str) -> dict[str, Any]:
    return {
        **tile_json(tile),
        "basis": basis,
        "thumbnail": f"api/lead/tiles/{tile.id}/thumbnail?v={basis}",
        "event": tile.flight.title,
        "round": tile.round_id,
        "split": tile.split,
        "state": tile.state,
        "settled": tile.settled,
        "gold": tile.gold and tile.settled,
        "awaits_opinion": tile.state is TileState.HELD and tile.masks_wanted + tile.votes_wanted > 0,
        "kinds": [str(reason.name).lower() for reason in ReviewReason(tile.review_reasons)],
        "disputed_of_tile": tile.disputed_of_tile,
        "disputed_of_debris": tile.disputed_of_debris,
    }


def review_json(review: TileReview) -> dict[str, Any]:
    answers = review.answers
    painters = zip(answers.masks, [] if review.masks is None else review.masks, strict=True)
    return {
        **queue_item_json(answers.tile, review.basis),
        "step": review.step,
        "no_checks": review.no_checks,
        **surroundings_json(answers.tile, review.around),
        "votes": [{"name": vote.user.name, "positive": vote.positive} for vote in answers.votes],
        "masks": [
            {
                "user": answer.user_id,
                "name": answer.user.name,
                "had_prelabel": answer.had_prelabel,
                "runs": to_runs(mask),
            }
            for answer, mask in painters
        ],
        "consensus": to_runs(review.consensus),
        "final": None if review.settled is None else to_runs(review.settled),
        "earlier": None if review.reopened is None else to_runs(review.reopened),
        "model": None if review.model is None else to_runs(review.model),
        "dispute": review.dispute and {name: to_runs(layer) for name, layer in vars(review.dispute).items()},
        "flags": [
            {"name": flag.user.name, "reason": flag.reason, "note": flag.note} for flag in review.flags
        ],
        "decisions": [_decision_json(decision) for decision in review.history],
        "has_draft": bool(review.draft and review.draft.mask),
        "draft_version": review.draft.version if review.draft else 0,
    }


def _decision_json(decision: Decision) -> dict[str, Any]:
    return {
        "kind": decision.kind,
        "by": decision.user.name,
        "at": decision.created_at,
        "people": decision.about_user_ids,
        "revisions": decision.annotation_ids,
        "comment": decision.comment,
        "undone_by": decision.undone_by and decision.undone_by.name,
    }
