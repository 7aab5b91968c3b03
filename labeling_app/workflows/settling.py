"""A lead's decisions about tiles."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from consensus.classes import Mask
from consensus.errors import DebrislabError
from consensus.rules.majority import lower_median
from db import decisions, queue
from db.answers import TileAnswers, tile_answers
from db.packing import unpack
from db.store import Session, StoreUnavailable
from db.tables import User
from db.tiles import get_tile, list_tiles
from db.vocabulary import FINAL, UNFINISHED, DecisionKind
from labeling_app.workflows.merging import Merger
from labeling_app.workflows.project import Project
from labeling_app.workflows.submitting import MAX_NOTE_LENGTH, Runs, checked_mask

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
    done: dict[int, str] = field(default_factory=dict)
    """The new basis of each tile, which undoing needs."""
    refused: dict[int, str] = field(default_factory=dict)


def carry_out(project: Project, lead: User, orders: Sequence[Order]) -> Outcome:
    """Each on its own: a tile that has changed is refused, and the rest go ahead."""
    outcome = Outcome()
    with project.store.read() as session:
        merger = Merger(project, session)
    for order in orders:
        try:
            edited = None
            if order.action == "regions":
                edited = checked_mask(project, order.tile, order.runs, own_no_data=True)
            with project.store.write() as session:
                tile = get_tile(session, order.tile)
                _apply(
                    session,
                    decisions.answers_as_seen(session, tile, order.basis),
                    lead,
                    order,
                    merger,
                    edited,
                )
                outcome.done[tile.id] = tile_answers(session, tile).basis
        except StoreUnavailable:
            raise
        except DebrislabError as error:
            outcome.refused[order.tile] = str(error)
    return outcome


def _apply(
    session: Session, answers: TileAnswers, lead: User, order: Order, merger: Merger, mask: Mask | None
) -> None:
    tile = answers.tile
    match order.action:
        case "undo":
            return decisions.undo(session, answers, lead.id)
        case "dismiss-flags":
            return decisions.dismiss_flags(session, tile)
        case "gold" | "not-gold":
            _require(tile.settled or order.action == "not-gold", "Settle the tile before making it gold.")
            tile.gold = order.action == "gold"
            return None
        case "keep":
            mask = answers.reopened_mask
            _require(mask is not None, f"Tile {tile.name} has no reopened decision to keep.")
        case "exclude" | "regions":
            pass
        case _:
            awaited = f"Tile {tile.name} has no {answers.stage} yet. Paint it yourself, exclude it, or wait."
            _require(bool(answers.grounds), awaited)
            is_request = DecisionKind(order.action) not in FINAL
            _require(not (is_request and answers.is_decided), f"Undo the decision on tile {tile.name} first.")
            mask = _prepare(session, answers, lead, order, merger)
    about = [user_id for user_id in answers.painter_ids if user_id in order.people]
    decisions.decide(
        session, answers, lead.id, DecisionKind(order.action), mask, about, order.comment.strip()
    )
    return None


def _prepare(session: Session, answers: TileAnswers, lead: User, order: Order, merger: Merger) -> Mask | None:
    """Checks an action that rests on the tile's answers, and gives its final mask if it settles the tile."""
    tile, chosen = answers.tile, [mask for mask in answers.masks if mask.user_id in order.people]
    match order.action:
        case "consensus":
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
                queue.someone_else_can_answer(session, tile, answers.stage, lead.id),
                "Everyone else has answered this tile. Invite another person, or settle it yourself.",
            )
    return None


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise DebrislabError(otherwise)


def finish_unfinished(project: Project, lead: User) -> int:
    """Goes ahead with the answers there are, on every tile that has any and was not sent back.

    Contested and flagged tiles are then held.
    """
    with project.store.read() as session:
        sent_back = decisions.sent_back_tile_ids(session)
        begun = [tile for tile in list_tiles(session, UNFINISHED) if tile.opened and tile.id not in sent_back]
        orders = [
            Order(tile=tile.id, basis=tile_answers(session, tile).basis, action="finish") for tile in begun
        ]
    return len(carry_out(project, lead, orders).done)
