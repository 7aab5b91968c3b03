"""What an annotator is given to do. Nothing here holds another person's answer."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from consensus.classes import Mask, blank_mask, is_debris, with_no_data
from consensus.errors import Forbidden
from db.engines.store import Session
from db.models.predictions import prelabel_mask
from db.queue import annotations, claims, gold
from db.queue.progress import OwnProgress, count_progress
from db.queue.tickets import ticket_for
from db.review.answers import tile_answers
from db.schema.packing import unpack
from db.schema.project_record import project_record
from db.schema.tables import BeforeTile, Draft, Tile, User
from db.schema.vocabulary import GoldUse, Stage
from db.tiles.records import get_tile
from db.tiles.rounds import open_round_id
from db.tiles.surroundings import Surroundings, before_around, surroundings
from debrislab.labeling.blank_starts import WhyBlank, why_blank
from debrislab.labeling.revisions import OwnWork, Seen
from debrislab.project.opening import OpenProject
from debrislab.review.merging import Merger
from debrislab.rounds.choosing import top_up
from imagery.images import read_valid


@dataclass
class Task:
    tile: Tile
    stage: Stage
    around: Surroundings
    draft: Draft | None
    based_on: Seen | None
    """For a vote or mask to name. One that goes on from the draft names `draft_based_on`."""
    draft_based_on: Seen | None
    ticket: str | None = None
    """To be sent with the answer. A lead's correction needs none."""
    positive: bool | None = None
    answer: Mask | None = None
    prelabel: tuple[int, Mask] | None = None
    why_blank: WhyBlank | None = None
    comment: str | None = None
    flagged: bool = False
    """By this person."""
    practice: Mask | None = None
    """The lead's mask, for feedback once a practice tile is answered."""

    @property
    def strokes(self) -> Mask | None:
        return unpack(self.draft.mask, self.tile) if self.draft and self.draft.mask else None


def paintable(project: OpenProject, task: Task) -> tuple[Mask, Mask | None]:
    """The tile's blank mask, and the person's answer with no-data only where the tile has no pixels.

    An imported mask may have it elsewhere too, and the editor can't paint over it.
    """
    valid = read_valid(project.tile_path(task.tile.content_hash))
    answer = None if task.answer is None else with_no_data(task.answer * is_debris(task.answer), valid)
    return blank_mask(valid), answer


def claim_tasks(
    project: OpenProject, user: User, stage: Stage, count: int, have: Collection[int] = ()
) -> list[Task]:
    if user.left_out:
        return []
    with project.store.write() as session:
        owed = gold.practice_owed(session, user, stage, project.settings.gold.practice_tiles)
        gold.hand_out_gold(session, user, stage, GoldUse.PRACTICE, min(owed, count))
        tiles = claims.claim_tiles(session, user.id, stage, count, have)
        if count and not tiles and _has_emptied_round(session, user):
            top_up(project, session)
            tiles = claims.claim_tiles(session, user.id, stage, count, have)
        _mix_in_checks(session, user, stage, tiles, project.settings.gold.rate)
        claimed = [_task(session, user, tile, stage) for tile in tiles]
    return sorted(claimed, key=lambda task: task.comment is None)


def unwanted_tiles(project: OpenProject, user: User, stage: Stage, have: Sequence[int]) -> Sequence[int]:
    if user.left_out or not have:
        return have
    with project.store.read() as session:
        return claims.unwanted_tiles(session, user.id, stage, have)


def _mix_in_checks(session: Session, user: User, stage: Stage, tiles: list[Tile], rate: float) -> None:
    """Beside the real tiles, never in place of one: those are claimed already."""
    wanted = sum(random.random() < rate for tile in tiles if not tile.settled)
    for tile in gold.hand_out_gold(session, user, stage, GoldUse.CHECK, wanted):
        tiles.insert(random.randint(0, len(tiles)), tile)


def _has_emptied_round(session: Session, user: User) -> bool:
    """For this person: nobody should sit idle while slower teammates catch up."""
    progress = count_progress(session, user.id)
    return not (progress.to_vote or progress.to_paint)


def reopen_task(project: OpenProject, user: User, tile_id: int, stage: Stage) -> Task:
    if stage is Stage.CORRECTION:
        return _correction_task(project, user, tile_id)
    with project.store.read() as session:
        task = _task(session, user, require_given(session, user, tile_id, stage), stage)
        answer = annotations.own_answer(session, task.tile.id, stage, user.id)
        unfinished = task.comment or task.flagged or (task.draft and task.draft.mask)
        if answer and answer.round_id != open_round_id(session) and not unfinished:
            raise Forbidden(
                "That round has ended, so this answer can't be reopened. Tell a lead if it is wrong."
            )
        return task


def _correction_task(project: OpenProject, user: User, tile_id: int) -> Task:
    with project.store.write() as session:
        require_given(session, user, tile_id, Stage.CORRECTION).opened = True
    with project.store.read() as session:
        tile = get_tile(session, tile_id)
        task = _task(session, user, tile, Stage.CORRECTION)
        task.answer = Merger(project, session).final(tile_answers(session, tile))
        return task


def require_given(session: Session, user: User, tile_id: int, stage: Stage) -> Tile:
    """The tile, if this person may work on it: it was handed to them once, however long ago."""
    tile = get_tile(session, tile_id)
    if stage is Stage.CORRECTION:
        if not user.is_lead:
            raise Forbidden("Only a lead can correct a tile.")
    elif claims.find_assignment(session, tile.id, stage, user.id) is None:
        raise Forbidden(f"Tile {tile.name} was not handed to you. Take your tiles from the queue.")
    return tile


def _task(session: Session, user: User, tile: Tile, stage: Stage) -> Task:
    work = OwnWork(session, user.id, tile, stage)
    task = Task(tile, stage, surroundings(session, tile), work.draft, work.seen(), work.seen_by_draft())
    if assignment := claims.find_assignment(session, tile.id, stage, user.id):
        task.ticket = ticket_for(tile, assignment).signed(project_record(session).ticket_key, user)
        task.comment = assignment.sent_back_with
        task.flagged = tile.flagged and bool(annotations.flags_by(session, tile, user.id))
        if assignment.gold is GoldUse.PRACTICE:
            task.practice = tile_answers(session, tile).settled_mask
        if assignment.prelabel_id:
            task.prelabel = assignment.prelabel_id, prelabel_mask(session, tile, assignment.prelabel_id)
        elif stage is Stage.MASK and not assignment.prelabel_lost:
            task.why_blank = why_blank(session, tile, assignment)
    if answer := work.answer:
        task.positive = answer.positive
        task.answer = unpack(answer.mask, tile) if stage is Stage.MASK else None
    return task


def own_progress(project: OpenProject, user: User) -> OwnProgress:
    with project.store.read() as session:
        progress = count_progress(session, user.id)
    return replace(progress, to_vote=0, to_paint=0, sent_back=0, left_out=True) if user.left_out else progress


def before_tile(project: OpenProject, tile_id: int) -> BeforeTile | None:
    with project.store.read() as session:
        return before_around(session, get_tile(session, tile_id)).get((0, 0))


def tile_by_id(project: OpenProject, tile_id: int) -> Tile:
    with project.store.read() as session:
        return get_tile(session, tile_id)
