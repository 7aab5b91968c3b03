"""How long each of a lead's big steps holds the write lock at a time, in a large project."""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from db.engines.store import Session
from db.history.sweeps import catch_up
from db.models import catalogue
from db.models.predictions import store_ranking
from db.schema.tables import Model
from db.schema.vocabulary import Role, Split, TileState
from db.tiles import events, rounds
from debrislab.mending import carrying_out as mending
from debrislab.mending.recording import Author
from debrislab.mending.removal_plans import plan_removal
from debrislab.mending.splitting import plan_split
from debrislab.project.history import undo_step
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_events
from debrislab.review.settling import carry_out, plan_finishing
from debrislab.rounds import choosing
from debrislab.team import people
from debrislab.team.leaving_out import set_left_out
from debrislab.transfer.importing import ImportOptions, import_labels
from tests.grown_projects import grown_project
from tests.projects import add_person, answer_tile, box, tiles_of

TILES, MASKS, SIDE = 200_000, 6_000, 256
FINISHED, IMPORTED, RANKED = 2_000, 200, 20_000


class LockWatch:
    """Times every write from getting the lock to the end of its commit."""

    def __init__(self, project: OpenProject) -> None:
        self.longest: dict[str, float] = defaultdict(float)
        self._write, self._doing = project.store.write, ""
        project.store.write = self._timed_write

    @contextmanager
    def _timed_write(self) -> Iterator[Session]:
        with self._write() as session:
            session.connection()
            began = time.perf_counter()
            yield session
        self.longest[self._doing] = max(self.longest[self._doing], time.perf_counter() - began)

    @contextmanager
    def during(self, doing: str) -> Iterator[None]:
        self._doing, began = doing, time.perf_counter()
        yield
        print(f"  {doing}: {time.perf_counter() - began:.1f} s in all", file=sys.stderr)


def measure(folder: Path, scale: float) -> dict[str, float]:
    project, team = grown_project(folder / "project", round(TILES * scale), round(MASKS * scale), SIDE)
    lead, watch = add_person(project, "Boss", Role.LEAD), LockWatch(project)
    with watch.during("add_and_undo"):
        undo_step(project, choosing.add_tiles(project, choosing.pool_in_area(project, 1, None)).step_id)
        choosing.add_tiles(project, choosing.pool_in_area(project, 1, None))
    # From here on the whole survey is in the open round, which is the worst case for the rest.
    for name, change in (("annotators", {"annotators_per_tile": 2}), ("rule", {"rule": "weighted"})):
        with watch.during(name):
            undo_step(project, project.change_settings({"labeling": change}))
    with watch.during("leave_out"):
        undo_step(project, set_left_out(project, team[0].name, True))
        people.set_disabled(project, team[1].name, True)
    with watch.during("finish"):
        for tile in tiles_of(project, TileState.VOTING)[: round(FINISHED * scale)]:
            answer_tile(project, tile.id, {team[2]: False})
        undo_step(project, carry_out(project, lead, plan_finishing(project).orders).step)
    with watch.during("import"):
        _import_and_undo(project, folder / "masks", team[0].name)
    with watch.during("end_round"):
        _end_round(project)
    with watch.during("return_to_pool"):
        choosing.return_tiles(project, choosing.tiles_without_work(project))
    with watch.during("rank_and_fill"):
        with project.store.read() as session:
            sample = rounds.sample_pool(session, Split.TRAIN, round(RANKED * scale), 0)
        store_ranking(project.store, [tile.id for tile in sample])
        project.change_settings({"rounds": {"tiles": len(sample)}})
        choosing.fill_round(project, is_new=True)
    with watch.during("make_test_set"):
        with project.store.write() as session:
            events.make_test_set(session, 1)
        catch_up(project.store)
    event = project_events(project)[0].name
    with watch.during("make_training_set"):
        mending.carry_out(project, plan_split(project, [event], "train"), Author())
    with watch.during("remove_event"):
        mending.carry_out(project, plan_removal(project, event), Author())
    each = {f"lock_{doing}_seconds": seconds for doing, seconds in watch.longest.items()}
    return {"longest_lock_seconds": max(each.values()), **each}


def _import_and_undo(project: OpenProject, masks: Path, annotator: str) -> None:
    masks.mkdir()
    for tile in tiles_of(project, TileState.COMPLETE)[:IMPORTED]:
        Image.fromarray(box(size=SIDE)).save(masks / f"{tile.name}.png")
    undo_step(project, import_labels(project, [masks], ImportOptions(annotator, as_consensus=True)).step)


def _end_round(project: OpenProject) -> None:
    """The writes of a retrain's last part, with no model trained."""
    with project.store.write() as session:
        names = dict.fromkeys(("folder", "dataset_folder", "dataset_hash", "backbone", "verdict"), "")
        catalogue.add_model(session, Model(round_id=1, **names))
        catalogue.promote(session, 1)
        rounds.start_next_round(session)
    catch_up(project.store)
