"""Who may still give an answer on a tile. Each function is a condition on `Tile`, for use in a query."""

import time

from sqlalchemy import ColumnElement, SQLColumnExpression, exists, or_

from db.schema.tables import Assignment, Decision, Tile, Token, User
from db.schema.vocabulary import UNFINISHED, DecisionKind, GoldUse, Role, Stage
from db.tiles.rounds import OPEN_ROUND

Who = int | SQLColumnExpression[int]

SKIPPED = Assignment.skipped_round_id == OPEN_ROUND.scalar_subquery()


def has_assignment(who: Who, stage: Stage | None, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    theirs = exists().where(Assignment.tile_id == Tile.id, Assignment.user_id == who, *conditions)
    # With the whole key given, no planner is tempted to read through all of this person's assignments.
    in_stage = Assignment.stage == stage if stage else Assignment.stage.in_([Stage.VOTE, Stage.MASK])
    return theirs.where(in_stage).correlate_except(Assignment)


def free_to_answer(who: Who, stage: Stage) -> ColumnElement[bool]:
    """They have neither answered nor skipped it, and have seen nothing of the others' answers."""
    answered = Assignment.annotation_id.is_not(None)
    asked_for_opinion = exists().where(
        Decision.tile_id == Tile.id, Decision.user_id == who, Decision.kind == DecisionKind.OPINION
    )
    reasons = [
        has_assignment(who, stage, or_(answered, SKIPPED, Assignment.gold.is_not(None))),
        has_assignment(who, None, Assignment.gold == GoldUse.PRACTICE),
        asked_for_opinion.where(Decision.undone_at.is_(None)).correlate_except(Decision),
    ]
    if stage is Stage.VOTE:
        # A mask counts as a vote, and whoever is asked to paint knows that someone saw debris.
        reasons += [
            has_assignment(who, Stage.MASK, answered),
            (Tile.masks_wanted > 0) & has_assignment(who, Stage.MASK),
        ]
    return ~or_(*reasons)


def in_team() -> ColumnElement[bool]:
    """On `User`: those who have labelled here, and the annotators who have a way in and so may yet.

    That leaves out a lead who only leads, and people who are only names in an import.
    """
    has_token = exists().where(Token.user_id == User.id, Token.expires_at > time.time())
    invited = (User.role == Role.ANNOTATOR) & (
        has_token.correlate_except(Token) | User.password_hash.is_not(None)
    )
    return ~User.disabled & ~User.left_out & (User.active_at.is_not(None) | invited)


def someone_is_free(stage: Stage, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    counted = (~User.disabled, ~User.left_out)
    return exists().where(*counted, free_to_answer(User.id, stage), *conditions).correlate_except(User)


def is_stuck() -> ColumnElement[bool]:
    """Unfinished, though nobody in the team can move it on: all have answered or skipped."""
    labels = in_team()
    will_revise = exists().where(
        labels,
        has_assignment(User.id, Stage.MASK, Assignment.sent_back_with.is_not(None), SKIPPED.is_not(True)),
    )
    can_move = or_(
        (Tile.masks_wanted > 0) & someone_is_free(Stage.MASK, labels),
        ~Tile.positive & someone_is_free(Stage.VOTE, labels),
        will_revise.correlate_except(User),
    )
    return Tile.state.in_(UNFINISHED) & Tile.opened & ~can_move
