"""Work that must not grow with the project, counted in the steps of SQLite's own machine, not in seconds."""

import pytest
from sqlalchemy import event

from db.schema.vocabulary import Stage
from debrislab.labeling.tasks import claim_tasks, own_progress, unwanted_tiles
from debrislab.project import status, work_left
from debrislab.rounds.choosing import top_up
from tests.grown_projects import grown_project
from tests.jobs import prelabels_are_missing
from tests.projects import box, paint, vote
from tests.templates import Template

STEPS_A_CALL = 10


def label(project, user):
    vote(project, user, claim_tasks(project, user, Stage.VOTE, 1)[0].tile.id, True)
    paint(project, user, claim_tasks(project, user, Stage.MASK, 1)[0].tile.id, box())
    for stage in (Stage.VOTE, Stage.MASK):
        unwanted_tiles(project, user, stage, [1, 2, 3])


def empty_the_round(project, _user):
    with project.store.write() as session:
        top_up(project, session)
    prelabels_are_missing(project)


def look_over(project, _user):
    project.reload_settings()
    now = status.project_status(project)
    work_left.pending_work(project, now)
    work_left.hours_left(project, now)
    status.tiles_by_round(project, now.round)
    status.flight_map(project, status.project_flights(project)[0])


@pytest.fixture(scope="module")
def projects(tmp_path_factory, sqlite_template):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Template, "current", sqlite_template)
        return [
            grown_project(tmp_path_factory.mktemp("grown"), tiles, tiles // 2) for tiles in (800, 4 * 800)
        ]


def steps(work, project, team):
    calls = []

    def count_steps(connection, *_):
        connection.set_progress_handler(lambda: calls.append(1), STEPS_A_CALL)

    event.listen(project.store.database.reader, "checkout", count_steps)
    work(project, team[0])
    event.remove(project.store.database.reader, "checkout", count_steps)
    return len(calls)


@pytest.mark.parametrize("work", [label, own_progress, empty_the_round, look_over])
def test_four_times_the_tiles_take_hardly_more_steps(projects, work, monkeypatch):
    # Bounds that a real project passes only later.
    monkeypatch.setattr(work_left, "PACE_ANSWERS", 200)
    monkeypatch.setattr(status, "MAP_SQUARES", 60)
    small, large = (steps(work, *project) for project in projects)
    assert 0 < large < 1.25 * small
