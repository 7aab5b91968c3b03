"""The demo's own jobs, on a coarse scene and tiny random weights."""

from contextlib import suppress

import pytest

from db.people.accounts import user_named
from db.schema.vocabulary import JobKind, JobState, TileState
from debrislab.demo import going_on
from debrislab.demo.going_on import demo_state, go_on, next_job
from debrislab.demo.project import BEFORE_FILE, DEMO_LEAD, open_demo
from debrislab.jobs.control import add_job, recent_jobs
from debrislab.jobs.running import JobInterrupted, JobStopped, run_job
from debrislab.maps.events.results import newest_map
from debrislab.project.milestones import project_milestones
from debrislab.project.status import project_flights, project_models, project_status
from imagery.scene import generate_scene
from labeling_app.wording.first_steps import first_steps
from tests.mock_hub import serving_hub
from tests.projects import answer_tile, box, stored_masks, tiles_of
from tests.tiny_models import save_tiny_dinov2


@pytest.fixture
def demo(tmp_path, monkeypatch):
    def coarse(path, **options):
        return generate_scene(path, **options | {"meters_per_pixel": 50 / 32})

    monkeypatch.setattr("debrislab.demo.project.generate_scene", coarse)
    project = open_demo(tmp_path / "demo")
    training = {"input_size": 32, "views": 1, "steps": 2, "validations": 1, "batch_size": 4}
    project.change_settings({"training": training, "rounds": {"live_model": False}})
    return project


def steps_left(project):
    steps = first_steps(project_milestones(project, project_status(project)))
    return [step.title for step in steps if not step.is_reached]


def test_stopped_at_every_stage_it_goes_on_and_does_nothing_twice(demo, tmp_path, monkeypatch):
    stops = ["Encoding tiles", "Ending the round", "Writing debris.tif"]

    def stop_at_the_next(step, *_):
        if stops and step.startswith(stops[0]):
            del stops[0]
            raise KeyboardInterrupt

    def run_here(project, request):
        job_id = add_job(project, request)
        with suppress(JobStopped, JobInterrupted):
            run_job(project, job_id, stop_at_the_next)
        return job_id

    monkeypatch.setattr(going_on, "start_job", run_here)
    with demo.store.read() as session:
        user = user_named(session, DEMO_LEAD)
    own = tiles_of(demo, TileState.PAINTING)[0]
    answer_tile(demo, own.id, {user: box()})
    held = [tile.id for tile in tiles_of(demo, TileState.HELD)]

    with serving_hub(tmp_path / "home") as hub:
        go_on(demo)
        assert demo_state(demo).stopped_by.kind is JobKind.FETCH_WEIGHTS
        assert steps_left(demo) == ["Fetch the weights", "Train a model", "Make the map", "Check the total"]
        hub.repos["facebook/dinov2-small"] = save_tiny_dinov2(tmp_path / "weights")
        go_on(demo)
        assert next_job(demo).resume
        (demo.folder / BEFORE_FILE).rename(aside := tmp_path / "before.tif")
        assert next_job(open_demo(demo.folder)) is None, "A demo of version 0.1.0 is left as it is."
        aside.rename(demo.folder / BEFORE_FILE)
        for _ in range(4):
            go_on(demo)
        assert not stops and not steps_left(demo)

    jobs = [(job.kind, job.state is JobState.DONE) for job in recent_jobs(demo, list(JobKind), 20)][::-1]
    assert jobs == [
        *[(JobKind.FETCH_WEIGHTS, False), (JobKind.FETCH_WEIGHTS, True)],
        *[(JobKind.RETRAIN, False), (JobKind.RETRAIN, False)],
        *[(JobKind.MAP, False), (JobKind.MAP, True)],
    ]
    assert len(project_models(demo)) == 1 and next_job(demo) is None
    summary = newest_map(demo, *project_flights(demo)).summary()
    assert summary["estimate"] and summary["roads"] and summary["zones"]
    assert "simulated annotators" in summary["notes"][0]
    assert (stored_masks(demo, own.id)[DEMO_LEAD] == box()).all()
    assert [tile.id for tile in tiles_of(demo, TileState.HELD)] == held
