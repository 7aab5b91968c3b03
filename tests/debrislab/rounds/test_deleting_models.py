import io

import pytest
from sqlalchemy import select

from consensus.errors import DebrislabError
from db.schema.tables import Prelabel
from db.schema.vocabulary import JobKind, Stage
from debrislab.backup.checking import check_project
from debrislab.backup.writing import write_backup
from debrislab.labeling.tasks import claim_tasks
from debrislab.maps.events.results import EventMap
from debrislab.project.status import project_models
from debrislab.rounds.model_deletion import plan_deletion
from debrislab.team.report import team_report
from labeling_app.wording.results import deletion_in_words
from tests.debrislab.rounds.test_training_sets import assert_sets_come_whole
from tests.event_maps import map_event
from tests.jobs import add_job, run
from tests.labeling_app.cli.test_commands import debrislab  # noqa: F401
from tests.projects import box, claim, paint, vote
from tests.trained import stored_files, trained_project

# ruff: noqa: F811 (the fixture is imported)


def delete(project, *model_ids):
    return run(project, JobKind.DELETE_MODELS, **plan_deletion(project, model_ids).request.model_dump())


def model_ids(project):
    return [model.id for model in project_models(project)]


def test_it_frees_what_was_shown_and_leaves_the_others_whole(trained, tmp_path):
    kept, gone = (map_event(trained, model_id=model_id) for model_id in (1, 2))
    plan, before = plan_deletion(trained, [2]), stored_files(trained)
    assert "The map of Ian by model 2 goes too" in deletion_in_words(plan)[1]
    assert delete(trained, 2).startswith("Deleted model 2, which freed")
    removed = before.keys() - stored_files(trained).keys()
    assert sum(before[name] for name in removed) == plan.size
    assert any(name.startswith("datasets/shared") for name in removed)
    assert model_ids(trained) == [1] and kept.summary() and not gone.is_begun
    assert_sets_come_whole(trained, tmp_path / "sets")
    assert not check_project(trained.folder).problems
    assert not write_backup(trained.folder, trained.store, tmp_path / "b.zip").unread
    for kind, arguments in ((JobKind.PROMOTE, {}), (JobKind.MAP, {"flight_id": 1}), (JobKind.EXPORT, {})):
        with pytest.raises(DebrislabError, match="Model 2 has been deleted"):
            run(trained, kind, model_id=2, **arguments)
    assert "Model 3: " in run(trained, JobKind.RETRAIN)


def test_only_the_prelabels_that_people_were_given_stay(tmp_path, engine):
    project = trained_project(tmp_path / "project", tmp_path / "weights", retrains=1, tiles=16)
    run(project, JobKind.PROMOTE, model_id=1)
    user = project.annotator
    for tile_id in claim(project, user, "vote", 2):
        vote(project, user, tile_id, True)
    submitted, still_open = claim_tasks(project, user, Stage.MASK, 2)
    paint(project, user, submitted.tile.id, box())
    run(project, JobKind.RETRAIN)
    run(project, JobKind.PROMOTE, model_id=2)
    delete(project, 1)
    with project.store.read() as session:
        left = set(session.scalars(select(Prelabel.id).where(Prelabel.model_id == 1)))
    assert left == {submitted.prelabel[0], still_open.prelabel[0]}
    assert claim_tasks(project, user, Stage.MASK, 1)[0].prelabel[0] == still_open.prelabel[0]
    paint(project, user, still_open.tile.id, box())
    assert team_report(project).people and not check_project(project.folder).problems


def test_what_has_changed_since_it_was_shown_is_refused(trained):
    arguments, before = plan_deletion(trained, [2]).request.model_dump(), stored_files(trained)

    def refused(why):
        with pytest.raises(DebrislabError, match=f"No model was deleted.\n.*{why}"):
            run(trained, JobKind.DELETE_MODELS, **arguments)

    run(trained, JobKind.PROMOTE, model_id=2)
    refused("pre-labels now")
    run(trained, JobKind.PROMOTE, model_id=1)
    EventMap(trained, 1, 2).folder.mkdir(parents=True)
    refused("has mapped Ian meanwhile")
    add_job(trained, JobKind.MAP, {"flight_id": 1, "model_id": 2})
    refused("A job is using model 2")
    assert stored_files(trained) == before


@pytest.mark.parametrize("step", ["Copying files", "Checking models"])
def test_a_backup_or_check_that_a_deletion_overtakes_tells_no_untruth(trained, tmp_path, step):
    def delete_meanwhile(now, done, total):
        if now.startswith(step) and 2 in model_ids(trained):
            delete(trained, 2)

    if step == "Copying files":
        with pytest.raises(DebrislabError, match="Back up again"):
            write_backup(trained.folder, trained.store, tmp_path / "b.zip", delete_meanwhile)
        assert not (tmp_path / "b.zip").exists()
    else:
        assert not check_project(trained.folder, delete_meanwhile).problems
    assert model_ids(trained) == [1]


def test_the_command_shows_it_first_and_asks(trained, debrislab, monkeypatch):
    words = ("model", "delete", trained.folder)
    assert "promote another first" in debrislab(*words, 1, 2, "--yes", fails=True)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert "Deleting model 2 frees" in debrislab(*words, 2, fails=True)
    EventMap(trained, 1, 2).folder.mkdir(parents=True)
    assert "--with-maps" in debrislab(*words, 2, "--yes", fails=True)
    assert model_ids(trained) == [2, 1]
    monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
    assert "Deleted model 2" in debrislab(*words, 2, "--with-maps")
    assert "has been deleted" in debrislab(*words, 2, "--yes", fails=True)
