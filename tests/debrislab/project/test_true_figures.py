"""What the overview and the People page say."""

import pytest

from db.schema.vocabulary import Role, Stage, TileState
from debrislab.labeling.guidelines import add_example, example_tiles
from debrislab.project.status import project_status
from debrislab.project.work_left import hours_left
from debrislab.team import people
from debrislab.team.report import team_report
from labeling_app.wording.next_steps import next_steps
from labeling_app.wording.results import staffing_warning
from tests.projects import (
    add_person,
    add_team,
    answer_tile,
    box,
    claim,
    make_project,
    order,
    paint,
    tiles_of,
    vote,
    vote_on_all,
)


def advice(project):
    return " ".join(step.advice for step in next_steps(project, project_status(project)))


def invite(project, *names):
    for name in names:
        people.invite(project, name, Role.ANNOTATOR)
    return [person.user for person in people.list_people(project) if person.user.name in names]


def test_on_the_first_day_those_invited_are_waited_for(tmp_path, engine):
    project = make_project(tmp_path, tiles=10)
    add_person(project, "Lead", Role.LEAD)
    first, second = invite(project, "A", "B")
    vote_on_all(project, first, lambda _: False)
    assert advice(project).startswith("Invite your team: each tile needs 3 people, and the team has 2.")
    (third,) = invite(project, "C")
    assert advice(project).startswith("Label: 10 tiles") and not staffing_warning(project_status(project))

    vote_on_all(project, second, lambda _: False)
    assert "Nobody is left" not in advice(project)
    people.set_disabled(project, third.name, True)
    assert advice(project).startswith("Invite your team") and staffing_warning(project_status(project))


def test_a_lead_who_works_alone_is_waited_for(tmp_path):
    project = make_project(tmp_path, tiles=3, annotators=1)
    claim(project, add_person(project, "Lead", Role.LEAD), "vote", 3)
    assert advice(project).startswith("Label: 3 tiles")


def test_only_an_answer_counts_as_labeling(tmp_path):
    project = make_project(tmp_path, tiles=2)
    lead = add_person(project, "Lead", Role.LEAD)
    people.new_link(project, "Lead")
    answer_tile(project, 2, {add_person(project, "A name in a file"): box()}, seconds=None)
    (tile_id,) = claim(project, lead, "vote")
    assert (project_status(project).active_people, project_status(project).team) == (0, 0)
    vote(project, lead, tile_id, False)
    assert (project_status(project).active_people, project_status(project).team) == (1, 1)


def test_tiles_with_only_no_votes_are_not_expected_to_be_painted(tmp_path):
    project = make_project(tmp_path, tiles=20, rounds={"tiles": 12})
    user = add_person(project, "A")
    seen = [tile.id for tile in tiles_of(project, TileState.VOTING)][:10]
    for tile_id in seen:
        answer_tile(project, tile_id, {user: tile_id == seen[0]}, seconds=2)
    answer_tile(project, seen[0], {user: box()}, seconds=100)
    left = hours_left(project, project_status(project))
    unseen_tile = 3 * 2 + 3 * 100 / 10
    assert left.in_round * 3600 == pytest.approx(10 * 2 * 2 + 2 * 100 + 2 * unseen_tile)
    assert left.in_pool * 3600 == pytest.approx(8 * unseen_tile)


@pytest.fixture
def with_gold(tmp_path, engine, monkeypatch):
    monkeypatch.setattr("debrislab.labeling.tasks.random.random", lambda: 0)
    project = make_project(tmp_path, tiles=2, gold={"practice_tiles": 0})
    project.team, project.lead = add_team(project), add_person(project, "Lead", Role.LEAD)
    answer_tile(project, 1, dict(zip(project.team, [box(), box(), box(side=20)], strict=True)))
    order(project, project.lead, 1, "majority")
    order(project, project.lead, 1, "gold")
    return project


def test_gold_scores_follow_the_gold_mask(with_gold):
    project, newcomer = with_gold, add_person(with_gold, "Newcomer")

    def scores():
        return next(person.gold for person in team_report(project).people if person.user.id == newcomer.id)

    vote_on_all(project, newcomer)
    assert 1 in claim(project, newcomer, "mask", 2)
    paint(project, newcomer, 1, box())
    assert scores() == scores() == {Stage.VOTE: (1, 1), Stage.MASK: (1, 1)}
    order(project, project.lead, 1, "one-mask", people=[project.team[2].id])
    assert scores() == {Stage.VOTE: (1, 1), Stage.MASK: (pytest.approx(0.4), 1)}
    order(project, project.lead, 1, "regions", runs=[0, 32 * 32])
    assert scores()[Stage.VOTE] == (0, 1)


def test_those_whom_no_check_can_reach_are_named(with_gold):
    invite(with_gold, "Newcomer")
    assert [user.name for user in team_report(with_gold).beyond_checks] == [u.name for u in with_gold.team]


def test_an_example_in_the_guidelines_follows_its_label(with_gold):
    add_example(with_gold, 1, "A pile")
    order(with_gold, with_gold.lead, 1, "one-mask", people=[with_gold.team[2].id])
    assert example_tiles(with_gold)[0].mask.sum() == 400
