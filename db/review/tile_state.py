"""A tile's state, derived in this one place from its answers and the lead's decision."""

from dataclasses import dataclass

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from consensus.classes import is_debris
from consensus.reliability import Reliability
from consensus.rules import rule_named
from db.review.answers import TileAnswers, tile_answers
from db.review.positives import ask_for_recount
from db.review.review_reasons import measure_tile
from db.schema.packing import unpack
from db.schema.project_record import Rules, rules_in_force
from db.schema.tables import Annotation, Assignment, Decision, Tile, User
from db.schema.vocabulary import SETTLING, UNFINISHED, DecisionKind, ReviewReason, Stage, TileState
from db.tiles.rounds import open_round_id

_PAINTERS = select(Assignment).where(Assignment.tile_id == bindparam("tile"), Assignment.stage == Stage.MASK)


@dataclass(frozen=True)
class Wanted:
    """The answers that an undecided tile lacks."""

    votes: int
    masks: int
    is_opinion: bool
    """A lead has asked for one more, and the tile is held meanwhile."""

    @property
    def keeps_unfinished(self) -> bool:
        return bool(self.votes or self.masks) and not self.is_opinion


def refresh_tile(session: Session, tile: Tile) -> None:
    """Call after anything about the tile has changed. It takes the tile out of the pool."""
    rules, answers = rules_in_force(session), tile_answers(session, tile)
    with session.no_autoflush:  # Or each query would first write the half-derived tile.
        _derive(session, answers, rules)


def _derive(session: Session, answers: TileAnswers, rules: Rules) -> None:
    tile = answers.tile
    tile.basis = answers.basis
    tile.votes_wanted = tile.masks_wanted = 0
    tile.settled = tile.reopened = tile.stale = False
    tile.positive = answers.stage is Stage.MASK
    tile.flagged = bool(answers.flags)
    if rule_named(rules.rule).learns and (len(answers.masks) > 1 or tile.disputed_of_tile is not None):
        ask_for_recount(session)
    contested = measure_tile(session, answers, rules.hold)
    owed_by = _mark_sent_back(session, answers)

    decision = answers.decision
    if decision and decision.kind is DecisionKind.EXCLUDE:
        tile.state = TileState.EXCLUDED
    elif decision and decision.kind in SETTLING:
        tile.reopened = _was_revised(session, decision, answers)
        tile.settled = not tile.reopened
        tile.state = TileState.COMPLETE if tile.settled else TileState.HELD
        if tile.settled:
            tile.positive = bool(is_debris(unpack(decision.mask, tile)).any())
    else:
        _follow_answers(session, answers, rules, contested, owed_by)

    tile.review_reasons |= int(
        (ReviewReason.FLAGGED if tile.flagged else 0) | (ReviewReason.REOPENED if tile.reopened else 0)
    )
    if tile.round_id is None or tile.state in UNFINISHED:
        tile.round_id = open_round_id(session)


def answers_wanted(session: Session, answers: TileAnswers, rules: Rules) -> Wanted:
    needed, is_opinion = rules.people_for(answers.tile), False
    for request in answers.decisions:
        if request.stage is answers.stage and request.kind in (DecisionKind.FINISH, DecisionKind.OPINION):
            had = len({answer.user_id for answer in _decided_on(session, request)})
            is_opinion |= request.kind is DecisionKind.OPINION
            needed = had + 1 if request.kind is DecisionKind.OPINION else min(needed, had)
    painting = answers.stage is Stage.MASK
    masks = max(needed - len(answers.masks), 0) if painting else 0
    takes_votes = not painting or (masks and not is_opinion)
    return Wanted(max(needed - len(answers.verdicts), 0) if takes_votes else 0, masks, is_opinion)


def _follow_answers(
    session: Session, answers: TileAnswers, rules: Rules, contested: bool, owed_by: list[User]
) -> None:
    tile, wanted, painting = (
        answers.tile,
        answers_wanted(session, answers, rules),
        answers.stage is Stage.MASK,
    )
    tile.votes_wanted, tile.masks_wanted = wanted.votes, wanted.masks
    if wanted.keeps_unfinished or (not wanted.is_opinion and any(not user.disabled for user in owed_by)):
        tile.state = TileState.PAINTING if painting else TileState.VOTING
    elif wanted.is_opinion or contested or tile.flagged or owed_by:
        tile.state = TileState.HELD
    else:
        tile.state = TileState.COMPLETE
        if painting:
            # For a rule that learns this is a first guess, until the recount.
            merged = rule_named(rules.rule).merge(answers.stack(), answers.painter_ids, Reliability())
            tile.positive = bool(is_debris(merged).any())


def _decided_on(session: Session, decision: Decision) -> list[Annotation]:
    return list(session.scalars(select(Annotation).where(Annotation.id.in_(decision.annotation_ids))))


def _was_revised(session: Session, decision: Decision, answers: TileAnswers) -> bool:
    """A late answer, or leaving someone out, leaves a decision standing; a change to its grounds does not."""
    latest = answers.votes + answers.masks + answers.left_out
    now = {(answer.user_id, answer.stage): answer.digest for answer in latest}
    return any(now.get((then.user_id, then.stage)) != then.digest for then in _decided_on(session, decision))


def _mark_sent_back(session: Session, answers: TileAnswers) -> list[User]:
    """Leaves the lead's comment with those who still owe a revision, and returns them."""
    comments: dict[int, str] = {}
    for decision in answers.decisions:
        if decision.kind is DecisionKind.SEND_BACK:
            unrevised = (mask.user_id for mask in answers.masks if mask.id in decision.annotation_ids)
            comments |= {
                user_id: decision.comment for user_id in unrevised if user_id in decision.about_user_ids
            }
        elif decision.kind is not DecisionKind.OPINION:
            comments = {}
    for assignment in session.scalars(_PAINTERS, {"tile": answers.tile.id}):
        assignment.sent_back_with = comments.get(assignment.user_id)
    return [mask.user for mask in answers.masks if mask.user_id in comments]


def refresh_if_stale(session: Session, tile_id: int) -> None:
    if (tile := session.get(Tile, tile_id)) and tile.stale:
        tile.stale = False
        if tile.state is not TileState.POOL:
            refresh_tile(session, tile)
