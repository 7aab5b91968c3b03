"""The big steps that leads have taken, and taking one back."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from consensus.errors import Outdated
from db.engines.store import Session, in_chunks
from db.history import steps
from db.history.sweeps import catch_up, set_on_tiles
from db.history.undoing import take_back_changes
from db.people import accounts
from db.queue.annotations import tiles_finished_since
from db.schema.tables import Step
from db.schema.vocabulary import JobKind, StepKind
from db.tiles.check_sample import delete_draws_of_step
from debrislab.jobs.control import running_kinds
from debrislab.mending.carrying_out import MENDS, undo_mend
from debrislab.project.opening import OpenProject


@dataclass(frozen=True)
class Undone:
    step: Step
    kept_tiles: int
    """On these, an answer or decision that came later still stands."""


def list_steps(project: OpenProject, count: int | None = None) -> Sequence[Step]:
    with project.store.read() as session:
        return steps.big_steps(session, count)


def undo_step(project: OpenProject, step_id: int, lead_id: int | None = None) -> Undone:
    """Whatever was done since stays. If this is cut short, undoing the step again finishes it."""
    with project.store.read() as session:
        step = _step_in_force(session, step_id)
    if JobKind.MEND in running_kinds(project):
        raise Outdated("Imagery is being mended or removed. Wait for that, and then undo it.")
    if step.kind in MENDS:
        return Undone(undo_mend(project, step, lead_id), 0)
    if step.kind is StepKind.IMPORT and JobKind.IMPORT_LABELS in running_kinds(project):
        raise Outdated("Labels are being imported. Wait for that, or cancel it, and then undo it.")
    if step.kind is StepKind.SAMPLE:
        with project.store.write() as session:
            delete_draws_of_step(session, step_id)
    kept = take_back_changes(project.store, step_id, lead_id)
    if step.kind is StepKind.RULES:
        _release_tiles_finished_under(project, step)
    with project.store.write() as session:
        stored = _step_in_force(session, step_id)
        _restore_setting(project, session, stored)
        stored.undone_at, stored.undone_by_id = time.time(), lead_id
    catch_up(project.store)
    return Undone(stored, len(kept))


def _step_in_force(session: Session, step_id: int) -> Step:
    step = steps.get_step(session, step_id)
    if step.undone_at:
        raise Outdated("That step has been undone already.")
    return step


def _restore_setting(project: OpenProject, session: Session, step: Step) -> None:
    if step.kind is StepKind.RULES:
        before, after = ({"labeling": step.details[when]} for when in ("before", "after"))
        try:
            project.write_settings(session, before, seen=after)
        except Outdated as error:
            raise Outdated(
                "That setting has been changed again since. Undo the later change first."
            ) from error
    elif step.kind is StepKind.LEAVE_OUT:
        user = accounts.user_named(session, step.details["person"])
        if user.left_out != step.details["left_out"]:
            raise Outdated(f"Whether the work of {user.name} counts has been changed back since.")
        accounts.set_left_out(session, user, not user.left_out)


def _release_tiles_finished_under(project: OpenProject, step: Step) -> None:
    """Tiles that people finished while N was too low would otherwise keep that N."""
    before, after = (step.details[when].get("annotators_per_tile", 0) for when in ("before", "after"))
    project.reload_settings()
    if before > after == project.settings.labeling.annotators_per_tile:
        with project.store.read() as session:
            tile_ids = tiles_finished_since(session, step.created_at, after)
        project.store.in_turns(in_chunks(tile_ids), partial(set_on_tiles, annotators=None))
