"""A lead's decisions about tiles."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from consensus.classes import Mask
from consensus.disputes import Dispute
from consensus.errors import DebrislabError, StoreUnavailable
from consensus.rules.majority import lower_median
from db.engines.store import Session, in_chunks
from db.history.steps import Journal, answers_that_came_with
from db.history.undoing import Made
from db.queue import annotations, claims
from db.review import decisions
from db.review.answers import TileAnswers, answers_of
from db.review.tile_state import refresh_tile
from db.schema.packing import unpack
from db.schema.project_record import rules_in_force
from db.schema.tables import User
from db.schema.vocabulary import FINAL, UNFINISHED, ChangeKind, DecisionKind, Stage, StepKind
from db.tiles.lookups import revisions_by
from db.tiles.records import get_tile
from debrislab.labeling.submitting import MAX_NOTE_LENGTH, Runs, checked_mask
from debrislab.project.opening import OpenProject
from debrislab.review.merging import Merger

Action = Literal[
    "consensus",
    "majority",
    "one-mask",
    "regions",
    "keep",
    "exclude",
    "finish",
    "send-back",
    "opinion",
    "undo",
    "dismiss-flags",
    "gold",
    "not-gold",
]


class Order(BaseModel):
    """One action on one tile, as the lead saw it."""

    tile: int
    basis: str
    action: Action
    people: list[int] = Field(default=[], max_length=100)
    comment: str = Field(default="", max_length=MAX_NOTE_LENGTH)
    runs: Runs = []


@dataclass
class Outcome:
    done: list[int] = field(default_factory=list)
    refused: dict[int, str] = field(default_factory=dict)
    """Both by tile id."""
    step: int | None = None
    """What undoes it all, if anything was changed."""


def carry_out(project: OpenProject, lead: User, orders: Sequence[Order]) -> Outcome:
    """As one step. A tile that has changed is refused, and the rest go ahead."""
    outcome = Outcome()
    journal = Journal(StepKind.DECIDE, lead.id, actions=sorted({order.action for order in orders}))
    with project.store.read() as session:
        merger = Merger(project, session)

    def carry_out_one(session: Session, order: Order) -> None:
        try:
            answers = decisions.answers_as_seen(session, get_tile(session, order.tile), order.basis)
            for kind, row_id in _apply(project, session, answers, lead, order, merger):
                journal.note(session, kind, order.tile, row_id=row_id)
        except StoreUnavailable:
            raise
        except DebrislabError as error:  # Every refusal comes before the order's first write.
            outcome.refused[order.tile] = str(error)
        else:
            outcome.done.append(order.tile)

    project.store.in_turns(orders, carry_out_one)
    outcome.step = journal.step_id
    return outcome


def _apply(
    project: OpenProject, session: Session, answers: TileAnswers, lead: User, order: Order, merger: Merger
) -> list[Made]:
    tile, mask = answers.tile, None
    match order.action:
        case "undo":
            return _undo_decision(session, answers, lead)
        case "dismiss-flags":
            return [(ChangeKind.DISMISSED, flag.id) for flag in decisions.dismiss_flags(session, answers)]
        case "gold" | "not-gold":
            _require(tile.settled or order.action == "not-gold", "Settle the tile before making it gold.")
            was_gold, tile.gold = tile.gold, order.action == "gold"
            kind = ChangeKind.MADE_GOLD if tile.gold else ChangeKind.UNMADE_GOLD
            return [] if tile.gold == was_gold else [(kind, None)]
        case "keep":
            mask = answers.reopened_mask
            _require(mask is not None, f"Tile {tile.name} has no reopened decision to keep.")
        case "regions":
            mask = checked_mask(project, order.tile, order.runs, own_no_data=True)
        case "exclude":
            pass
        case _:
            awaited = (
                f"Tile {tile.name} has no {answers.stage} yet. Correct it yourself, exclude it, or wait."
            )
            _require(bool(answers.grounds), awaited)
            is_request = DecisionKind(order.action) not in FINAL
            _require(not (is_request and answers.is_decided), f"Undo the decision on tile {tile.name} first.")
            mask = _prepare(session, answers, lead, order, merger)
    about = [user_id for user_id in answers.painter_ids if user_id in order.people]
    decision = decisions.decide(
        session, answers, lead.id, DecisionKind(order.action), mask, about, order.comment.strip()
    )
    return [(ChangeKind.DECIDED, decision.id)]


def _undo_decision(session: Session, answers: TileAnswers, lead: User) -> list[Made]:
    """An imported decision goes together with the masks by which its import displaced work done here."""
    tile, undone = answers.tile, decisions.undo(session, answers, lead.id)
    made: list[Made] = [(ChangeKind.UNDECIDED, undone.id)]
    came_with = answers_that_came_with(session, undone)
    for mask in answers.masks:
        if mask.id in came_with and any(
            earlier.stage is Stage.MASK and earlier.seconds is not None
            for earlier in revisions_by(session, tile, mask.user_id)
        ):
            annotations.set_withdrawn(session, mask, True)
            refresh_tile(session, tile)
            made.append((ChangeKind.WITHDREW, mask.id))
    return made


def _prepare(session: Session, answers: TileAnswers, lead: User, order: Order, merger: Merger) -> Mask | None:
    """Checks an action that rests on the tile's answers, and gives its final mask if it settles the tile."""
    tile, chosen = answers.tile, [mask for mask in answers.masks if mask.user_id in order.people]
    match order.action:
        case "consensus":
            _require(
                order.basis == merger.basis(tile.id, answers.basis)
                and merger.rule_name == rules_in_force(session).rule,
                f"The consensus of tile {tile.name} changed while you had it open, with the rule or the "
                "weight of its painters. Nothing was stored. Look at it again.",
            )
            return merger.consensus(answers)
        case "majority":
            return lower_median(answers.stack()) if answers.masks else merger.consensus(answers)
        case "one-mask":
            _require(len(chosen) == 1, "Choose one of the people who painted this tile.")
            return unpack(chosen[0].mask, tile)
        case "finish":
            _require(tile.state in UNFINISHED, f"Tile {tile.name} is not waiting for answers.")
        case "send-back":
            _require(bool(chosen), "Choose at least one of the people who painted this tile.")
            _require(bool(order.comment.strip()), "Say what they should change.")
            _require(
                not any(mask.user.disabled for mask in chosen), "A disabled person can't paint it again."
            )
        case "opinion":
            _require(tile.state not in UNFINISHED, f"Tile {tile.name} is still waiting for answers anyway.")
            _require(
                claims.someone_else_can_answer(session, tile, answers.stage, lead.id),
                "Everyone else has answered this tile. Invite another person, or settle it yourself.",
            )
    return None


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise DebrislabError(otherwise)


@dataclass(frozen=True)
class Finishing:
    """Going ahead with the answers there are, on every unfinished tile that has any and was not sent back."""

    orders: list[Order]
    by_answers: Counter[int]
    """How many of the tiles have one answer, two, and so on."""
    to_be_held: int
    """Being contested or flagged."""
    unpainted: int
    """Left as they are: someone saw debris, and nobody has painted it."""


def plan_finishing(project: OpenProject) -> Finishing:
    orders, by_answers, held, unpainted = [], Counter[int](), 0, 0
    with project.store.read() as session:
        hold = rules_in_force(session).hold
        for tiles in in_chunks(decisions.begun_and_not_sent_back(session)):
            for answers in answers_of(session, tiles):
                tile = answers.tile
                unpainted += answers.stage is Stage.MASK and not answers.grounds
                if answers.grounds:
                    orders.append(Order(tile=tile.id, basis=answers.basis, action="finish"))
                    by_answers[len({answer.user_id for answer in answers.grounds})] += 1
                    dispute = Dispute(tile.disputed_of_debris or 0, tile.disputed_of_tile or 0)
                    held += tile.flagged or dispute.is_contested(hold)
    return Finishing(orders, by_answers, held, unpainted)
