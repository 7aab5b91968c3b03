import math
import time
import zipfile

import psutil
import pytest

from consensus.errors import DebrislabError
from db.jobs import get_job
from db.schema.vocabulary import LIVE_JOB_STATES, JobKind, JobState
from debrislab.jobs import control
from debrislab.jobs.control import cancel_job, recent_jobs
from debrislab.transfer.exporting import export_archive_path
from labeling_app.wording.jobs import outcome_of
from tests.jobs import add_job, run_job, start_job
from tests.projects import add_team, make_project, vote, vote_on_all, write_images


def wait_for(project, condition, meanwhile=lambda: time.sleep(0.05)):
    deadline = time.monotonic() + 120
    while not condition(job := recent_jobs(project, JobKind)[0]):
        assert time.monotonic() < deadline, job.step
        meanwhile()
    return job


def has_ended(job):
    return job.state not in LIVE_JOB_STATES


def ingest_arguments(folder, count):
    return {"paths": [str(write_images(folder, count, seed=1))], "options": {"event": "later"}}


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "project", annotators=1)


def test_people_go_on_submitting_during_an_ingest_and_an_export(project, tmp_path):
    (user,) = add_team(project, 1)
    vote_on_all(project, user, lambda tile_id: False)
    votes = []

    def revise_a_vote():
        votes.append(vote(project, user, 1, False))
        time.sleep(0.2)

    start_job(project, JobKind.INGEST, ingest_arguments(tmp_path / "more", 30))
    assert str(outcome_of(wait_for(project, has_ended, revise_a_vote))).startswith("Added 30 tiles")
    job_id = start_job(project, JobKind.EXPORT, {"include_held": False})
    assert str(outcome_of(wait_for(project, has_ended, revise_a_vote))).startswith("Exported 4 tiles")
    assert "tiles.csv" in zipfile.ZipFile(export_archive_path(project, job_id)).namelist()
    assert len(votes) > 2


def test_a_job_can_be_cancelled_and_has_no_rival_meanwhile(project, tmp_path):
    arguments = ingest_arguments(tmp_path / "more", 5)
    job_id = add_job(project, JobKind.INGEST, arguments)
    with pytest.raises(DebrislabError, match="running already"):
        add_job(project, JobKind.INGEST, arguments)

    def cancel_midway(step, done, total):
        if step == "Cutting plain images":
            cancel_job(project, job_id)

    with pytest.raises(DebrislabError, match="Cancelled"):
        run_job(project, job_id, cancel_midway)
    assert recent_jobs(project, JobKind)[0].state is JobState.CANCELLED
    assert run_job(project, add_job(project, JobKind.INGEST, arguments)).startswith("Added 5 tiles")


def test_a_job_killed_while_it_starts_shows_as_failed_at_once(project, tmp_path, monkeypatch):
    monkeypatch.setattr(control, "START_SECONDS", math.inf)
    start_job(project, JobKind.INGEST, ingest_arguments(tmp_path / "more", 5))
    assert recent_jobs(project, JobKind)[0].state is JobState.STARTING
    (process,) = [child for child in psutil.Process().children() if str(project.folder) in child.cmdline()]
    process.kill()
    outcome = outcome_of(wait_for(project, has_ended))
    assert (outcome.verdict, outcome.undone) == ("failed", ["No tile was added to event later."])
    assert "it was killed" in outcome.causes[0]


def test_a_job_whose_process_went_with_the_computer_shows_as_failed(project):
    job_id = add_job(project, JobKind.RETRAIN, {})
    with project.store.write() as session:
        get_job(session, job_id).state = JobState.RUNNING
    assert recent_jobs(project, JobKind)[0].state is JobState.FAILED
