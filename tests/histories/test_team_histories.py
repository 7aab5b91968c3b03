"""Random histories of a simulated team, in a real project and in the reference model side by side."""

import os
import shutil
import tempfile
from itertools import count
from pathlib import Path

import numpy as np
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from PIL import Image

from consensus.errors import DebrislabError, Outdated
from consensus.rules import RULES
from db.queue.claims import ensure_assignment
from db.review.answers import tile_answers
from db.review.shelves import ReviewFilter, Shelf
from db.schema.packing import unpack
from db.schema.vocabulary import UNFINISHED, Role, Stage
from db.tiles.records import get_tile
from debrislab.labeling.revisions import Seen
from debrislab.project.history import undo_step
from debrislab.review.reviewing import review_queue
from debrislab.review.settling import Order, carry_out, plan_finishing
from debrislab.team import people
from debrislab.team.leaving_out import set_left_out
from debrislab.transfer.exporting import export_dataset
from debrislab.transfer.importing import ImportOptions, import_labels
from tests.debrislab.backup.worked import files_of
from tests.histories.reference import Answer, Decision, ReferenceTile, Team
from tests.projects import (
    add_person,
    basis_of,
    box,
    make_project,
    paint,
    paint_all,
    tiles_of,
    view_of,
    vote,
    vote_on_all,
)

SIDE, NAMES, TILES = 16, ("A", "B", "C"), (1, 2)
ANSWERS = {
    "yes": True,
    "no": False,
    "empty": box(value=0, size=SIDE),
    "pile": box(side=6, size=SIDE),
    "elsewhere": box(10, 10, 6, size=SIDE),
}
names, tiles, soon_undone = st.sampled_from(NAMES), st.sampled_from(TILES), st.booleans()


class TeamHistory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.serial = Path(tempfile.mkdtemp()), count(1)
        self.project = make_project(self.folder / "project", len(TILES), SIDE, annotators=2)
        self.users = {name: add_person(self.project, name) for name in NAMES}
        self.lead, self.team = add_person(self.project, "Lead", Role.LEAD), Team(per_tile=2)
        self.tiles = {tile_id: ReferenceTile(self.team) for tile_id in TILES}
        self.rule, self.views, self.steps = "ceiling-mean", {}, []
        for name, user in self.users.items():
            people.new_link(self.project, name)
            with self.project.store.write() as session:
                for tile_id in TILES:
                    ensure_assignment(session, get_tile(session, tile_id), Stage.VOTE, user.id)

    @rule(name=names, device=st.sampled_from("12"), tile_id=tiles, said=st.sampled_from(list(ANSWERS)))
    def answer(self, name, device, tile_id, said):
        """From whatever that device last saw. A refusal shows it the answer in force."""
        answer, tile, user = Answer(name, ANSWERS[said]), self.tiles[tile_id], self.users[name]
        if answer.stage == "mask" and not self.may_paint(tile, name):
            return
        with self.project.store.write() as session:
            ensure_assignment(session, get_tile(session, tile_id), Stage(answer.stage), user.id)
        key, in_force = (name, device, tile_id, answer.stage), tile.latest().get((name, answer.stage))
        view, base = self.views.get(key, (Seen(), None))
        is_outdated = in_force and not any(
            one and np.array_equal(one.value, in_force.value) for one in (base, answer)
        )
        painted = tile.latest().get((name, "mask"))
        if said == "no" and painted and painted.value.any() and (not in_force or in_force.value):
            is_outdated = True
        try:
            send = vote if answer.stage == "vote" else paint
            self.views[key] = send(self.project, user, tile_id, answer.value, based_on=view), answer
        except Outdated:
            assert is_outdated
            seen = view_of(self.project, user, tile_id, answer.stage)
            self.views[key] = Seen(revisions=seen.revisions), in_force
        else:
            assert not is_outdated
            tile.add(answer)

    @initialize(voters=st.integers(0, 3), painters=st.integers(0, 3))
    def begin_with_some_answers(self, voters, painters):
        for name in NAMES[:voters]:
            self.answer(name, "1", 1, "no")
        for name in NAMES[:painters]:
            self.answer(name, "1", 2, "yes")
            self.answer(name, "1", 2, "pile")

    def may_paint(self, tile, name):
        return tile.stage == "mask" or any(one.person == name and one.stage == "mask" for one in tile.answers)

    @rule(per_tile=st.integers(1, 4), undo=soon_undone)
    def change_n(self, per_tile, undo):
        before, answers = self.team.per_tile, {key: len(tile.answers) for key, tile in self.tiles.items()}

        def take_back():
            if self.team.per_tile != per_tile:
                return False
            self.team.per_tile = before
            for key, tile in self.tiles.items():
                if before > per_tile == tile.own_n and len(tile.answers) > answers[key]:
                    tile.own_n = None
            return True

        self.team.per_tile = per_tile
        self.step(lambda: self.change(annotators_per_tile=per_tile), take_back, undo)

    @rule(chosen=st.sampled_from(list(RULES)), undo=soon_undone)
    def change_rule(self, chosen, undo):
        def take_back():
            if stands := self.rule == chosen:
                self.rule = before
            return stands

        before, self.rule = self.rule, chosen
        self.step(lambda: self.change(rule=chosen), take_back, undo)

    def change(self, **labeling):
        return self.project.change_settings({"labeling": labeling})

    @rule(name=names, undo=soon_undone)
    def leave_out_or_count(self, name, undo):
        def take_back():
            if stands := (name in self.team.left_out) == left_out:
                self.team.left_out ^= {name}
            return stands

        self.team.left_out ^= {name}
        left_out = name in self.team.left_out
        self.step(lambda: set_left_out(self.project, name, left_out), take_back, undo)

    @rule(
        name=names,
        tile_id=tiles,
        kind=st.sampled_from(["pile", "elsewhere"]),
        final=st.booleans(),
        undo=soon_undone,
    )
    def import_a_mask(self, name, tile_id, kind, final, undo):
        number, mask, tile = next(self.serial), ANSWERS[kind].copy(), self.tiles[tile_id]
        mask.flat[np.flatnonzero(mask)[:8]] += np.unpackbits(np.uint8(number))  # A file that is new.
        file = self.folder / str(number) / f"t{tile_id - 1:02d}.png"
        file.parent.mkdir()
        Image.fromarray(mask).save(file)
        is_overruled = tile.is_decided and tile.in_force[-1].kind != "import"
        answer = Answer(name, mask, imported=True)
        fixed_n = tile.add(answer)
        decision = Decision("import", tile.stage, [], came_with=answer)
        if final and not is_overruled:
            tile.decisions.append(decision)

        def take_back():
            answer.void = decision.void = True
            tile.own_n = None if fixed_n else tile.own_n
            return True

        options = ImportOptions(name, as_consensus=final)
        self.step(lambda: import_labels(self.project, [file], options).step, take_back, undo)

    @rule(tile_id=tiles, action=st.sampled_from(["consensus", "majority", "exclude"]), undo=soon_undone)
    def decide(self, tile_id, action, undo):
        tile = self.tiles[tile_id]
        if action == "exclude" or tile.grounds:
            made = Decision("exclude" if action == "exclude" else "settle", tile.stage, tile.grounds)
            tile.decisions.append(made)
            self.step(lambda: self.order(tile_id, action), lambda: self.make_void([made]), undo)
        else:
            assert self.order(tile_id, action) is None

    @rule(undo=soon_undone)
    def finish_all(self, undo):
        made = []
        for tile in self.tiles.values():
            if tile.is_unfinished and tile.grounds:
                made.append(Decision("finish", tile.stage, tile.grounds))
                tile.decisions.append(made[-1])
        orders = plan_finishing(self.project).orders
        assert len(orders) == len(made)
        self.step(lambda: carry_out(self.project, self.lead, orders).step, lambda: self.make_void(made), undo)

    @rule(tile_id=tiles, undo=soon_undone)
    def undo_at_the_desk(self, tile_id, undo):
        tile = self.tiles[tile_id]
        if not tile.in_force:
            return
        decision = tile.in_force[-1]
        mask = decision.came_with
        displaced = mask in tile.counted("mask") and any(
            (one.person, one.stage, one.imported) == (mask.person, "mask", False) for one in tile.answers
        )

        def set_both(undone):
            if displaced:
                mask.withdrawn = undone
            decision.undone = undone
            return True

        set_both(True)
        self.step(lambda: self.order(tile_id, "undo"), lambda: set_both(False), undo)

    def make_void(self, decisions):
        for decision in decisions:
            decision.void = True
        return True

    def order(self, tile_id, action):
        asked = Order(tile=tile_id, basis=basis_of(self.project, tile_id), action=action)
        return carry_out(self.project, self.lead, [asked]).step

    def step(self, take, take_back, undo_at_once):
        """The reference has taken the step. `take_back` undoes it there, if that is allowed."""
        before = self.outside_view() if undo_at_once else None
        if (step_id := take()) is None:
            return
        self.steps.append((step_id, take_back))
        if undo_at_once:
            self.the_project_agrees_with_the_reference()
            self.undo(-1)
            assert self.outside_view() == before

    @precondition(lambda self: self.steps)
    @rule(place=st.integers(0, 9))
    def undo(self, place):
        step_id, take_back = entry = self.steps[place % len(self.steps)]
        try:
            undo_step(self.project, step_id)
        except Outdated:
            assert not take_back()
        else:
            assert take_back()
            self.steps.remove(entry)

    def outside_view(self):
        states = [(tile.state, tile.votes_wanted, tile.masks_wanted) for tile in tiles_of(self.project)]
        out = self.folder / f"export-{next(self.serial)}"
        try:
            export_dataset(self.project, out, include_held=True)
        except DebrislabError:
            return states, None
        return states, files_of(out)

    @invariant()
    def the_project_agrees_with_the_reference(self):
        assert self.project.settings.labeling.rule == self.rule
        with self.project.store.read() as session:
            for tile_id, reference in self.tiles.items():
                answers = tile_answers(session, tile := get_tile(session, tile_id))
                assert tile.state == reference.state
                stored = {(one.user.name, "vote"): one.positive for one in answers.votes}
                stored |= {(one.user.name, "mask"): unpack(one.mask, tile) for one in answers.masks}
                np.testing.assert_equal(
                    stored, {(one.person, one.stage): one.value for one in reference.counted()}
                )

    def teardown(self):
        """No tile is stranded: the queue finishes each, unless the team is too small and a lead is told."""
        try:
            team = [person.user for person in people.list_people(self.project) if not person.user.is_lead]
            for _ in range(2):
                for user in team:
                    vote_on_all(self.project, user, lambda _: False)
                    paint_all(self.project, user, lambda _: ANSWERS["pile"])
            left = {tile.id for tile in tiles_of(self.project, *UNFINISHED)}
            assert not left or len(NAMES) - len(self.team.left_out) < self.team.per_tile
            assert left == {
                tile.id for tile, _ in review_queue(self.project, ReviewFilter(Shelf.STUCK), 9)[0]
            }
        finally:
            self.project.store.close()
            shutil.rmtree(self.folder)


TestTeamHistories = TeamHistory.TestCase
TestTeamHistories.settings = settings(
    max_examples=int(os.environ.get("DEBRISLAB_HISTORIES", 20)),
    stateful_step_count=25,
    phases=[Phase.generate],
)
