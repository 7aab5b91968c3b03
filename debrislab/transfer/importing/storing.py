"""What the masks gathered for one tile change, and making that change."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from consensus.classes import Mask, is_debris
from db.engines.store import Session
from db.history.steps import Journal, rows_of_undone_steps
from db.people import accounts
from db.queue import annotations
from db.review import decisions
from db.review.answers import TileAnswers, tile_answers
from db.schema.packing import unpack
from db.schema.tables import Tile, User
from db.schema.vocabulary import ChangeKind, DecisionKind, Role, Stage, TileState
from db.tiles.lookups import revisions_by
from db.tiles.records import get_tile
from debrislab.project.opening import OpenProject
from debrislab.transfer.importing.gathering import Arrival, TileArrivals
from debrislab.transfer.importing.options import ImportOptions
from debrislab.transfer.importing.result import ImportResult, Keep


@dataclass
class _Change:
    answers: list[Arrival] = field(default_factory=list)
    final: Arrival | None = None


def take_in(
    project: OpenProject,
    gathered: TileArrivals,
    options: ImportOptions,
    result: ImportResult,
    journal: Journal,
    keep: Keep,
) -> None:
    """A tile's masks are stored together or not at all, so an import that is cut short can be run again."""
    with project.store.read() if options.dry_run else project.store.write_politely() as session:
        tile = get_tile(session, gathered.tile_id)
        if tile.content_hash != gathered.content_hash:
            result.faults.append(f"Tile {tile.name} was cut again during the import. Import once more.")
            return
        change = _change(session, tile, gathered, options.as_consensus, result)
        if not options.dry_run:
            _store(session, tile, gathered, change, journal)
            if tile.id in journal.tile_ids:
                result.step = journal.step_id
                result.events.add(tile.flight.title)
                keep(session, result)


def _store(session: Session, tile: Tile, gathered: TileArrivals, change: _Change, journal: Journal) -> None:
    was_in_pool, fixed_n = tile.state is TileState.POOL, tile.annotators
    for arrival in change.answers:
        user, mask = _user(session, arrival), gathered.mask(arrival, tile)
        answer = annotations.add_mask(session, tile, user.id, mask, seconds=None)
        journal.note(session, ChangeKind.ANSWERED, tile.id, row_id=answer.id)
    if final := change.final:
        user, mask = _user(session, final), gathered.mask(final, tile)
        made = decisions.decide(session, tile_answers(session, tile), user.id, DecisionKind.IMPORTED, mask)
        journal.note(session, ChangeKind.DECIDED, tile.id, row_id=made.id)
    if tile.annotators != fixed_n:
        journal.note(session, ChangeKind.FIXED_N, tile.id)
    if was_in_pool and tile.state is not TileState.POOL:
        journal.note(session, ChangeKind.JOINED, tile.id)


def _user(session: Session, arrival: Arrival) -> User:
    found = accounts.find_user(session, arrival.person)
    return found or accounts.add_user(session, arrival.person, Role.ANNOTATOR)


def _change(
    session: Session, tile: Tile, gathered: TileArrivals, as_consensus: bool, result: ImportResult
) -> _Change:
    answers, change = tile_answers(session, tile), _Change()
    own = _one_each(tile, [arrival for arrival in gathered.arrivals if arrival.is_answer], result)
    stays_negative = answers.stage is Stage.VOTE and not any(arrival.has_debris for arrival in own)
    for arrival in own:
        user = accounts.find_user(session, arrival.person)
        mask = gathered.mask(arrival, tile)
        if user is None or not has_said(session, tile, user, mask, stays_negative):
            change.answers.append(arrival)
            if user and annotations.own_answer(session, tile.id, Stage.MASK, user.id):
                result.notes["In place of that person's earlier mask, which is kept as a revision"] += 1
    final = _final_of(tile, gathered, own, result) if as_consensus else None
    if final and _settles(session, answers, gathered.mask(final, tile), result):
        change.final = final
    for arrival in dict.fromkeys([*own, *filter(None, [final])]):
        if arrival in change.answers or arrival == change.final:
            result.count(arrival.person, arrival.has_debris)
        else:
            result.unchanged += 1
    result.finals += change.final is not None
    return change


def _one_each(tile: Tile, arrivals: Sequence[Arrival], result: ImportResult) -> list[Arrival]:
    """Copies count once. Of one person's differing masks none is taken."""
    of_person: dict[str, dict[str, Arrival]] = defaultdict(dict)
    for arrival in sorted(arrivals, key=lambda arrival: not arrival.is_final):
        of_person[arrival.person].setdefault(arrival.digest, arrival)
    for person, rivals in of_person.items():
        if len(rivals) > 1:
            sources = " and ".join(dict.fromkeys(rival.source for rival in rivals.values()))
            result.faults.append(
                f"{sources}: {person} has {len(rivals)} different masks for tile {tile.name}. "
                "Keep one, or import one annotator at a time."
            )
    return [arrival for rivals in of_person.values() if len(rivals) == 1 for arrival in rivals.values()]


def has_said(session: Session, tile: Tile, user: User, mask: Mask, stays_negative: bool) -> bool:
    """Also if they have revised it here since: an old file must not undo work that has no other copy."""
    undone, digest = (
        rows_of_undone_steps(session, tile.id, ChangeKind.ANSWERED),
        annotations.mask_digest(mask),
    )
    said = [answer for answer in revisions_by(session, tile, user.id) if answer.id not in undone]
    if [answer.digest for answer in said if answer.seconds is None][-1:] == [digest]:
        return True
    said = [answer for answer in said if not answer.withdrawn]
    if stays_negative and any(answer.stage is Stage.VOTE for answer in said):
        return True
    made_here = [answer for answer in said if answer.seconds is not None]
    if not made_here:
        return False
    last_here = made_here[-1]
    if digest == last_here.digest:
        return last_here is said[-1]  # Or else it takes back the import that displaced it.
    revised = said[: said.index(last_here)]
    # An export gives a negative vote as an empty mask.
    voted_negative = any(answer.stage is Stage.VOTE and not answer.positive for answer in revised)
    is_that_vote = voted_negative and not is_debris(mask).any()
    return is_that_vote or any(answer.digest == digest for answer in revised)


def _final_of(
    tile: Tile, gathered: TileArrivals, own: Sequence[Arrival], result: ImportResult
) -> Arrival | None:
    marked = [arrival for arrival in gathered.arrivals if arrival.is_final]
    # A mask does not become the only one by its rivals being left out, which has been reported.
    if not marked and (gathered.lost_a_label or not own):
        return None
    candidates = marked or gathered.arrivals
    if len({arrival.digest for arrival in candidates}) > 1:
        result.faults.append(
            f"{candidates[0].source}: Tile {tile.name} has several masks that could be final, so none is. "
            "Mark one as the ground truth, or leave the tile to the consensus."
        )
        return None
    return candidates[0]


def _settles(session: Session, answers: TileAnswers, mask: Mask, result: ImportResult) -> bool:
    tile = answers.tile
    # Also those undone: importing again must not bring back what a lead has taken away.
    # An import that was undone as a whole is another matter: it is as if it had never been.
    never = rows_of_undone_steps(session, tile.id, ChangeKind.DECIDED)
    earlier = [
        d
        for d in decisions.decisions_on(session, tile)
        if d.kind is DecisionKind.IMPORTED and d.id not in never
    ]
    if answers.is_decided and answers.decision not in earlier:
        result.overruled += 1
        return False
    return not (earlier and np.array_equal(unpack(earlier[-1].mask, tile), mask))
