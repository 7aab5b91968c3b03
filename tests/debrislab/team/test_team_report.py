import csv
import io

import numpy as np
import pytest

from db.schema.vocabulary import Role, Stage, TileState
from debrislab.labeling.guidelines import add_example
from debrislab.labeling.tasks import claim_tasks
from debrislab.project.status import project_status
from debrislab.project.work_left import hours_left
from debrislab.team.report import team_report
from labeling_app.pages.downloads import csv_bytes
from labeling_app.wording.next_steps import next_steps
from tests.projects import (
    add_person,
    add_team,
    answer_tile,
    basis_of,
    box,
    claim,
    give_model,
    make_project,
    order,
    paint,
    tiles_of,
    vote,
    vote_on_all,
)

GOLD = range(1, 7)


def gold_project(folder, **gold):
    """Six gold tiles that one annotator painted, and a round of others."""
    project = make_project(folder, tiles=46, annotators=1, gold=gold)
    project.veteran, project.lead = add_person(project, "Veteran"), add_person(project, "Lead", Role.LEAD)
    for tile_id in GOLD:
        answer_tile(project, tile_id, {project.veteran: box()})
        assert "Settle" in order(project, project.lead, tile_id, "gold")
        order(project, project.lead, tile_id, "consensus")
        order(project, project.lead, tile_id, "gold")
    return project


def test_a_newcomer_practises_first_with_feedback_and_it_never_counts(tmp_path):
    project = gold_project(tmp_path, practice_tiles=2, rate=0)
    newcomer, before = add_person(project, "Newcomer"), [basis_of(project, tile_id) for tile_id in GOLD]
    for stage in (Stage.VOTE, Stage.MASK):
        tasks = claim_tasks(project, newcomer, stage, 2)
        assert all(np.array_equal(task.practice, box()) for task in tasks) and len(tasks) == 2
        assert claim(project, newcomer, stage, 2) == [task.tile.id for task in tasks]
        for task in tasks:
            (vote if stage is Stage.VOTE else paint)(
                project, newcomer, task.tile.id, box(20) if stage is Stage.MASK else False
            )
    assert not set(claim(project, newcomer, "vote", 48)) & set(GOLD)
    assert [basis_of(project, tile_id) for tile_id in GOLD] == before
    assert team_report(project).pairs == {}


def test_checks_are_mixed_in_unseen_for_those_who_have_not_met_them(tmp_path):
    project = gold_project(tmp_path, practice_tiles=0, rate=0.5)
    add_example(project, 1, "Shown to everyone")
    newcomer = add_person(project, "Newcomer")
    tasks = claim_tasks(project, newcomer, Stage.VOTE, 40)
    assert sorted(task.tile.id for task in tasks) == list(range(2, 47))
    assert all(task.practice is None for task in tasks)
    for task in tasks:
        vote(project, newcomer, task.tile.id, task.tile.id != 2)
    for task in claim_tasks(project, newcomer, Stage.MASK, 40):
        paint(project, newcomer, task.tile.id, box(left=5))
    (scores,) = [person.gold for person in team_report(project).people if person.gold]
    assert scores == {Stage.VOTE: (pytest.approx(0.8), 5), Stage.MASK: (0.5, 5)}


def test_no_gold_goes_to_its_painter_or_a_lead(tmp_path):
    project = gold_project(tmp_path, rate=0.5)
    for user in (project.veteran, project.lead):
        assert not set(claim(project, user, "vote", 20)) & set(GOLD)


def test_time_saved_by_prelabels_and_who_accepts_them_all(tmp_path):
    project = make_project(tmp_path, tiles=30)
    team = add_team(project)
    give_model(project, box(left=5))
    vote_on_all(project, team[0])
    for user in team:
        for task in claim_tasks(project, user, Stage.MASK, 30):
            lazy = task.prelabel and user is team[2]
            paint(
                project, user, task.tile.id, task.prelabel[1] if lazy else box(), 20 if task.prelabel else 80
            )
    report = team_report(project)
    effect = report.prelabels
    assert (effect.tiles, effect.with_prelabel.median_seconds, effect.blank.median_seconds) == (30, 20, 80)
    assert effect.blank.dice_to_model == 0.5 < effect.with_prelabel.dice_to_model
    assert ["accepts pre-labels unchanged" in report.remarks(user.id) for user in team] == [
        False,
        False,
        True,
    ]


def test_hours_left_follow_the_pace(tmp_path):
    project = make_project(tmp_path, tiles=6, annotators=1, rounds={"tiles": 4})
    (user,) = add_team(project, 1)
    negative, painted, positive, _ = (tile.id for tile in tiles_of(project, TileState.VOTING))
    assert hours_left(project, project_status(project)) is None
    for tile_id in (negative, painted, positive):
        answer_tile(project, tile_id, {user: tile_id != negative}, seconds=36)
    answer_tile(project, painted, {user: box()}, seconds=360)
    hours, a_new_tile = hours_left(project, project_status(project)), 0.01 + 0.1 * 2 / 3
    assert (hours.in_round, hours.in_pool) == pytest.approx((0.1 + a_new_tile, 2 * a_new_tile))


def test_an_empty_project_says_how_to_begin(tmp_path):
    project = make_project(tmp_path, tiles=0)
    assert [step.page for step in next_steps(project, project_status(project))][:2] == ["imagery", "people"]


def test_names_stay_text_in_a_spreadsheet():
    text = csv_bytes([{"name": "=1+1", "bias": -0.5}, {"name": 'Zoë, "Z"', "bias": None}]).decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(text))) == [["name", "bias"], ["'=1+1", "-0.5"], ['Zoë, "Z"', ""]]
