"""However a job ends, it says what was done, then what was not. tests/survival adds kills and full disks."""

import errno
from contextlib import contextmanager

import pytest
from PIL import Image
from sqlalchemy import delete

from consensus.errors import DebrislabError, StoreUnavailable
from db.jobs import get_job
from db.schema.tables import Job, Prelabel
from db.schema.vocabulary import JobKind, JobState, Role
from debrislab.backup.checking import check_project
from debrislab.backup.shelf import KEPT, new_backup_path
from debrislab.ingest import tile_storing
from debrislab.jobs import context
from debrislab.jobs.control import cancel_job, recent_jobs
from debrislab.jobs.requests import REQUESTS
from debrislab.jobs.running import JobStopped
from debrislab.project.history import list_steps, undo_step
from debrislab.project.status import project_models, project_status
from debrislab.transfer.importing.uploads import LabelUpload
from labeling_app.cli import backup_commands, ingest_commands, label_commands
from labeling_app.wording.jobs import outcome_of
from tests.jobs import add_job, prelabels_are_missing, run, work
from tests.labeling_app.cli.test_commands import debrislab  # noqa: F401
from tests.projects import add_person, box, make_project, stored_masks, tiles_of, write_images
from tests.trained import label_some

# ruff: noqa: F811 (the fixture is imported)

BATCH = "2025-01-01-0123abcd"


@pytest.fixture(autouse=True)
def _cancel_is_seen_at_once(monkeypatch):
    monkeypatch.setattr(context, "REPORT_SECONDS", 0)
    monkeypatch.setattr(context, "LONGEST_SILENCE_SECONDS", 0)


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "project", annotators=1)


def last_outcome(project):
    return outcome_of(recent_jobs(project, JobKind)[0])


def cancelled_at(project, kind, at_step, at_done=0, **arguments):
    def press_cancel(step, done, total):
        if step.startswith(at_step) and done >= at_done:
            cancel_job(project, recent_jobs(project, [kind])[0].id)

    with pytest.raises(JobStopped) as stopped:
        run(project, kind, press_cancel, **arguments)
    assert stopped.value.outcome == last_outcome(project)
    assert stopped.value.outcome.causes == ["Cancelled."]
    return stopped.value.outcome


@pytest.mark.parametrize("kind", REQUESTS)
def test_a_job_that_never_began_claims_nothing(project, kind):
    arguments = {"model_id": 7, "model_ids": [7], "flight_id": 1, "backbone": "dinov2"}
    arguments |= {"paths": [], "batch": BATCH, "maps": []}
    arguments["plan"] = {"kind": "split", "events": ["storm"], "side": "test", "flight_ids": [1], "tiles": 1}
    job_id = add_job(project, kind, arguments | {"options": {"event": "storm"}})
    with project.store.write() as session:
        get_job(session, job_id).state = JobState.RUNNING
    outcome = last_outcome(project)
    assert (outcome.verdict, outcome.done, len(outcome.undone)) == ("failed", [], 1)
    assert ("storm" in outcome.undone[0]) is (kind in (JobKind.INGEST, JobKind.MAP))


def test_a_job_of_the_first_release_keeps_its_words():
    for state in (JobState.DONE, JobState.CANCELLED):
        outcome = outcome_of(Job(kind=JobKind.RETRAIN, state=state, outcome="As it said."))
        assert (outcome.verdict, str(outcome)) == (state.value, "As it said.")


def test_a_retrain_cancelled_before_the_round_ends(trained):
    outcome = cancelled_at(trained, JobKind.RETRAIN, "Writing the dataset")
    assert (outcome.verdict, outcome.undone) == (
        "cancelled",
        ["No model was made, and the round stays open."],
    )
    assert "Resume" in cancelled_at(trained, JobKind.RETRAIN, "Training").undone[0]
    outcome = cancelled_at(trained, JobKind.RETRAIN, "Ending the round", resume=True)
    assert outcome.done == ["Model 3 was trained and saved."] and "round stays open" in outcome.undone[0]
    assert (project_status(trained).round, len(project_models(trained))) == (3, 3)


@pytest.mark.parametrize("step", ["Looking for debris", "Pre-labeling"])
def test_a_retrain_cancelled_late_says_that_the_round_has_ended(trained, step):
    label_some(trained, trained.annotator, 8)
    with trained.store.write() as session:
        session.execute(delete(Prelabel))
    outcome = cancelled_at(trained, JobKind.RETRAIN, step)
    assert outcome.verdict == "partly done, then cancelled" and project_status(trained).round == 4
    assert outcome.done[:2] == [
        f"Model 3: {project_models(trained)[0].verdict}",
        "Round 4 is open with 8 new tiles and 0 carried over.",
    ]
    assert ("did not choose" in outcome.undone[0]) is (step == "Looking for debris")
    assert "Pre-labeling was not finished" in outcome.undone[-1]


def test_a_promotion_says_whether_the_model_was_switched(trained):
    outcome = cancelled_at(trained, JobKind.PROMOTE, "Promoting", model_id=2)
    assert outcome.verdict == "cancelled" and project_status(trained).model.id == 1
    with trained.store.write() as session:
        session.execute(delete(Prelabel).where(Prelabel.model_id == 2))
    outcome = cancelled_at(trained, JobKind.PROMOTE, "Pre-labeling", 2, model_id=2)
    assert outcome.done == [
        "Model 2 now pre-labels the round.",
        "Pre-labelled 2 tiles, with any finished ones, to compare.",
    ]
    assert project_status(trained).model.id == 2 and "not finished" in outcome.undone[0]
    work(trained)
    assert not prelabels_are_missing(trained, everything=True)


def test_a_model_that_cannot_be_loaded_is_not_promoted(trained):
    (trained.folder / project_models(trained)[0].folder / "decoder.safetensors").write_text("rot")
    with pytest.raises(JobStopped, match=r"(?s)Model 2 was not promoted.*damaged"):
        run(trained, JobKind.PROMOTE, model_id=2)
    assert project_status(trained).model.id == 1


def test_a_cancelled_map_names_its_event(trained):
    outcome = cancelled_at(trained, JobKind.MAP, "Mapping", flight_id=1, model_id=2)
    assert outcome.undone == ["The map of Ian with model 2 was not finished."]


def test_an_ingest_with_a_bad_file_is_partly_done(project, tmp_path, debrislab):
    (write_images(tmp_path / "in", 3, seed=1) / "bad.tif").write_text("no raster")
    errors = debrislab("ingest", project.folder, tmp_path / "in", "--event", "Ian", fails=True)
    outcome = last_outcome(project)
    assert outcome.verdict == "partly done" and outcome.done[0].startswith("Added 3 tiles to event Ian.")
    assert "bad.tif" in outcome.causes[0] and f"Error: {outcome.causes[0]}" in errors
    debrislab("ingest", project.folder, tmp_path / "in/bad.tif", "--event", "Ida", fails=True)
    assert str(last_outcome(project)).startswith("No tile was added to event Ida.")
    assert last_outcome(project).verdict == "failed"


def test_a_command_prints_what_was_done_as_its_result(project, tmp_path, capsys):
    (write_images(tmp_path / "in", 1, seed=1) / "bad.tif").write_text("no raster")
    with pytest.raises(DebrislabError, match=r"^\S*bad\.tif"):
        ingest_commands.ingest(project.folder, [str(tmp_path / "in")], "Ian")
    assert capsys.readouterr().out.startswith("Added 1 tile to event Ian.")


def test_an_ingest_cut_short_counts_the_tiles_that_it_stored(project, tmp_path, monkeypatch):
    monkeypatch.setattr(tile_storing, "TILES_PER_COMMIT", 2)
    arguments = {"paths": [str(write_images(tmp_path / "in", 7, seed=1))], "options": {"event": "Ian"}}
    outcome = cancelled_at(project, JobKind.INGEST, "Cutting plain", 3, **arguments)
    assert outcome.done[0].startswith("Added 2 tiles to event Ian.") and len(tiles_of(project)) == 4 + 2
    assert outcome.undone == ["The rest of the imagery was not cut. Ingest the same files again to go on."]

    def fill_the_disk(step, done, total):
        if done == 5 and step.startswith("Cutting plain"):
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(JobStopped, match=r"(?s)Added 3 tiles.*1 file.*The rest.*Free some space"):
        run(project, JobKind.INGEST, fill_the_disk, **arguments)
    assert len(tiles_of(project)) == 4 + 5


def test_an_import_is_its_leads_and_can_be_undone_also_when_cut_short(project):
    lead, upload = add_person(project, "Lead", Role.LEAD), LabelUpload(project, BATCH)
    upload.files_folder.mkdir(parents=True)
    for tile in tiles_of(project):
        Image.fromarray(box()).save(upload.files_folder / f"{tile.name}.png")
    arguments = {"batch": BATCH, "options": {"annotator": "Earlier"}, "lead_id": lead.id}
    assert cancelled_at(project, JobKind.IMPORT_LABELS, "Reading", **arguments).verdict == "cancelled"
    outcome = cancelled_at(project, JobKind.IMPORT_LABELS, "Storing", 3, **arguments)
    assert outcome.done[0].startswith("Imported 3 masks.") and "The rest" in outcome.undone[0]
    assert outcome.done[1:] == ["On tiles of: storm.", "History can undo this import."]
    step = list_steps(project)[0]
    assert (step.user_id, step.tiles) == (lead.id, 3)
    undo_step(project, step.id)
    assert not stored_masks(project, 1)
    assert run(project, JobKind.IMPORT_LABELS, **arguments).endswith("History can undo this import.")


def test_commands_that_are_no_jobs_say_what_ctrl_c_leaves(project, debrislab, monkeypatch):
    @contextmanager
    def interrupting():
        def show(step, done, total):
            if done == 2 and step in ("Storing masks", "Copying files"):
                raise KeyboardInterrupt

        yield show

    for module in (label_commands, backup_commands):
        monkeypatch.setattr(module, "showing_progress", interrupting)
    names = [f"{tile.name}.png" for tile in tiles_of(project)]
    for name in names:
        Image.fromarray(box()).save(name)
    errors = debrislab("import-labels", project.folder, *names, "--annotator", "A", fails=True)
    assert (
        f"debrislab undo {project.folder} {list_steps(project)[0].id}" in errors
        and "The rest was not imported" in errors
    )
    assert "No backup was made" in debrislab("backup", project.folder, "b.zip", fails=True)


def test_a_backup_that_was_written_says_so_whatever_follows(project):
    (project.folder / "backups").mkdir()
    for _ in range(KEPT):
        new_backup_path(project.folder).touch()
    assert cancelled_at(project, JobKind.BACKUP, "Copying files").undone == ["No backup was made."]
    outcome = cancelled_at(project, JobKind.BACKUP, "Checking tiles")
    assert outcome.done[0].startswith("Wrote") and outcome.undone == ["Older backups were not cleared away."]
    project.tile_path(tiles_of(project)[0].content_hash).unlink()
    for kind, verdict in ((JobKind.BACKUP, "partly done"), (JobKind.CHECK, "found problems")):
        with pytest.raises(JobStopped):
            run(project, kind)
        assert last_outcome(project).verdict == verdict


def test_a_cancel_that_comes_too_late_is_named(project, monkeypatch):
    def check_and_press_cancel(folder, progress):
        cancel_job(project, 1)
        return check_project(folder)

    monkeypatch.setattr("debrislab.backup.jobs.check_project", check_and_press_cancel)
    assert run(project, JobKind.CHECK).endswith("It was over before Cancel could stop it.")


def test_what_a_job_did_is_kept_while_the_database_takes_nothing(project, monkeypatch):
    def refuse():
        raise StoreUnavailable("The disk is full.")

    def check_and_fill_the_disk(folder, progress):
        patch.setattr(project.store, "write", refuse)
        return check_project(folder)

    monkeypatch.setattr("debrislab.backup.jobs.check_project", check_and_fill_the_disk)
    with monkeypatch.context() as patch:
        said = run(project, JobKind.CHECK)
        assert said.startswith("All is sound") and str(last_outcome(project)) == said
    assert str(last_outcome(project)) == said and not list(project.folder.glob("jobs/*.outcome"))
