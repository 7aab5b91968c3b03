import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select

from db.review import decisions
from db.review.answers import tile_answers
from db.schema.tables import Annotation
from db.schema.vocabulary import UNFINISHED, DecisionKind, Role, TileState
from db.tiles.records import get_tile
from debrislab.review.merging import Merger
from debrislab.team.leaving_out import set_left_out
from tests.projects import (
    add_person,
    add_team,
    answer_tile,
    box,
    finish_unfinished,
    make_project,
    paint_all,
    tile_now,
    tiles_of,
    vote_on_all,
)

EMPTY, PILE, ELSEWHERE = box(value=0), box(), box(20, 20)


class OneTile:
    """Three annotators, a latecomer and a lead, all free to answer one tile at any time."""

    def __init__(self, folder):
        self.project = make_project(folder, tiles=1)
        self.team = add_team(self.project, 4)
        self.lead = add_person(self.project, "Lead", Role.LEAD)

    def say(self, *answers):
        """An answer is a vote, a mask, or None for someone who stays silent."""
        answer_tile(
            self.project, 1, {user: a for user, a in zip(self.team, answers, strict=False) if a is not None}
        )
        return self.now.state

    def decide(self, kind, mask=None, **details):
        with self.project.store.write() as session:
            decisions.decide(
                session, tile_answers(session, get_tile(session, 1)), self.lead.id, kind, mask, **details
            )
        return self.now.state

    def undo(self):
        with self.project.store.write() as session:
            decisions.undo(session, tile_answers(session, get_tile(session, 1)), self.lead.id)
        return self.now.state

    @property
    def now(self):
        return tile_now(self.project, 1)

    @property
    def mask(self):
        with self.project.store.read() as session:
            return Merger(self.project, session).final(tile_answers(session, get_tile(session, 1)))


@pytest.fixture
def tile(tmp_path):
    return OneTile(tmp_path)


def test_n_negative_votes_complete_a_tile(tile):
    assert tile.say(False, False) is TileState.VOTING
    assert tile.say(None, None, False) is TileState.COMPLETE
    assert not tile.now.positive and not tile.mask.any()


def test_one_positive_vote_has_it_painted(tile):
    assert tile.say(False, False, True) is TileState.PAINTING
    assert tile.say(PILE, PILE) is TileState.PAINTING
    assert tile.say(None, None, PILE) is TileState.COMPLETE
    assert tile.now.positive and np.array_equal(tile.mask, PILE)


def test_a_slip_that_is_taken_back_costs_nobody_a_mask(tile):
    tile.say(False, False, True)
    assert tile.say(None, None, False) is TileState.COMPLETE


def test_the_label_follows_the_final_mask(tile):
    tile.say(True)
    assert tile.say(EMPTY, EMPTY, EMPTY) is TileState.COMPLETE
    assert not tile.now.positive


def test_a_contested_tile_is_held_until_settled_or_revised(tile):
    assert tile.say(PILE, PILE, PILE + ELSEWHERE) is TileState.HELD
    assert tile.say(None, None, PILE) is TileState.COMPLETE
    with tile.project.store.read() as session:
        assert session.scalar(select(func.count(Annotation.id))) == 4


def test_a_late_answer_counts_unless_the_tile_is_settled(tile):
    tile.say(PILE, PILE, PILE)
    assert tile.say(None, None, None, ELSEWHERE) is TileState.HELD


def test_a_settled_tile_ignores_a_latecomer_but_reopens_on_a_revision(tile):
    tile.say(PILE, PILE, ELSEWHERE)
    assert tile.decide(DecisionKind.PAINTED, box(value=2)) is TileState.COMPLETE
    assert tile.say(PILE, None, None, ELSEWHERE) is TileState.COMPLETE
    assert np.array_equal(tile.mask, box(value=2))
    assert tile.say(None, None, PILE) is TileState.HELD and tile.now.reopened


def test_undo_puts_the_earlier_decision_back(tile):
    tile.say(PILE, PILE, ELSEWHERE)
    tile.decide(DecisionKind.PAINTED, EMPTY)
    assert tile.decide(DecisionKind.EXCLUDE) is TileState.EXCLUDED
    assert tile.undo() is TileState.COMPLETE and not tile.now.positive
    assert tile.undo() is TileState.HELD


def test_finishing_uses_the_answers_there_are_and_still_holds_a_contested_tile(tile):
    assert finish_unfinished(tile.project, tile.lead) == 0
    tile.say(PILE, ELSEWHERE)
    assert finish_unfinished(tile.project, tile.lead) == 1
    assert tile.now.state is TileState.HELD


def test_a_late_positive_vote_on_a_finished_tile_asks_for_n_masks(tile):
    tile.say(False)
    assert tile.decide(DecisionKind.FINISH) is TileState.COMPLETE
    assert tile.say(None, True) is TileState.PAINTING and tile.now.masks_wanted == 3


def set_n(tile, people):
    tile.project.change_settings({"labeling": {"annotators_per_tile": people}})
    return tile.now.state


def test_lowering_n_and_raising_it_again_leaves_no_tile_complete_on_one_vote(tile):
    tile.say(False)
    assert set_n(tile, 1) is TileState.COMPLETE
    assert set_n(tile, 3) is TileState.VOTING and tile.now.votes_wanted == 2


def test_a_tile_that_people_finished_keeps_its_n(tile):
    tile.say(False, False, False)
    assert set_n(tile, 5) is TileState.COMPLETE


def test_a_tile_never_wants_more_than_todays_n(tile):
    tile.say(False, False, False)
    set_n(tile, 2)
    set_left_out(tile.project, tile.team[0].name, True)
    assert tile.now.state is TileState.COMPLETE


def test_a_change_of_threshold_applies_to_tiles_already_painted(tile):
    assert tile.say(PILE, PILE, PILE + ELSEWHERE) is TileState.HELD
    tile.project.change_settings({"labeling": {"hold_share_of_debris": 0.6}})
    assert tile.now.state is TileState.COMPLETE


steps = st.one_of(
    st.tuples(st.integers(0, 3), st.sampled_from([True, False, EMPTY, PILE, ELSEWHERE])),
    st.sampled_from([DecisionKind.PAINTED, DecisionKind.EXCLUDE, DecisionKind.FINISH, "undo"]),
)


def test_whatever_happened_the_team_can_finish_the_tile(engine):
    tries = settings(max_examples=15 if engine == "sqlite" else 3)  # Each is a new database.
    tries(given(st.lists(steps, max_size=8))(finish_the_tile_after))()


def finish_the_tile_after(history):
    with tempfile.TemporaryDirectory() as folder:
        tile = OneTile(Path(folder))
        for step in history:
            if isinstance(step, tuple):
                tile.say(*[None] * step[0], step[1])
            elif step is DecisionKind.FINISH:
                finish_unfinished(tile.project, tile.lead)
            elif step == "undo":
                tile.decide(DecisionKind.EXCLUDE)
                tile.undo()
            else:
                tile.decide(step, PILE)
        for user in tile.team[:3]:
            vote_on_all(tile.project, user, lambda tile_id: False)
            paint_all(tile.project, user, lambda _: PILE)
        assert not tiles_of(tile.project, *UNFINISHED)
        tile.project.store.close()
