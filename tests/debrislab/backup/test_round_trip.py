import zipfile
from zipfile import ZipFile

import pytest

from consensus.errors import DebrislabError, NotFound
from db import jobs
from db.schema.vocabulary import JobKind, JobState, Role
from db.statistics.counts import count_tiles
from debrislab.backup.checking import check_project
from debrislab.backup.restoring import restore_backup
from debrislab.backup.shelf import last_backup
from debrislab.backup.writing import write_backup
from debrislab.project.opening import OpenProject
from debrislab.team import people
from debrislab.team.signing_in import sign_in_by_link, sign_in_by_password
from debrislab.transfer.exporting import export_dataset
from tests.debrislab.backup.worked import files_of, rows_of
from tests.jobs import add_job
from tests.projects import (
    add_imagery,
    add_person,
    answer_tile,
    box,
    claim,
    make_project,
    tiles_of,
    vote,
    write_images,
)


def back_up(project, file, *progress):
    return write_backup(project.folder, project.store, file, *progress)


def restored(file, folder, database=None):
    restore_backup(file, folder, database)
    return OpenProject(folder)


def everything(project, export):
    export_dataset(project, export)
    with project.store.read() as session:
        counts = count_tiles(session)
    files = files_of(project.folder, "tiles", "models", "datasets", "zones")
    return files_of(export), rows_of(project), counts, files, project.settings


def test_a_project_moves_to_postgres_and_back_unchanged(project, backup, postgres, tmp_path):
    before = everything(project, tmp_path / "before")
    assert len(before[0]) > 10
    moved = restored(backup, tmp_path / "moved", postgres.new_url())
    assert not (moved.folder / "debrislab.sqlite").exists()
    assert everything(moved, tmp_path / "between") == before
    assert not check_project(moved.folder).problems
    back = restored(back_up(moved, tmp_path / "second.zip").path, tmp_path / "back")
    assert everything(back, tmp_path / "after") == before


def test_a_backup_is_of_one_moment_while_people_work(tmp_path, engine):
    project = make_project(tmp_path / "project", tiles=2)
    user = add_person(project, "Ann")
    before, steps = rows_of(project), []

    def meanwhile(step, done, total):
        if step not in steps:
            steps.append(step)
            answer_tile(project, len(steps), {user: box()})
            add_imagery(project, write_images(tmp_path / step, 1, seed=len(steps)))

    copy = restored(back_up(project, tmp_path / "b.zip", meanwhile).path, tmp_path / "copy")
    assert len(steps) == 2 and len(tiles_of(project)) == 4
    assert rows_of(copy) == before and len(files_of(copy.folder, "tiles")) == 2


def test_no_id_of_a_tile_or_person_is_ever_given_out_again(backup, tmp_path, engine, request):
    """Two projects restored from one backup share browsers, which hold work under these ids."""
    seen_people, seen_tiles = {1, 2, 3, 4}, {1, 2, 3, 4, 5}
    for life in range(2):
        database = request.getfixturevalue("postgres").new_url() if engine == "postgres" else None
        project = restored(backup, tmp_path / str(life), database)
        user = add_person(project, "Newcomer")
        add_imagery(project, write_images(tmp_path / f"new-{life}", 1, seed=life + 1))
        (tile_id,) = {tile.id for tile in tiles_of(project)} - {1, 2, 3, 4}
        assert user.id not in seen_people and tile_id not in seen_tiles
        with pytest.raises(NotFound):
            vote(project, user, max(seen_tiles), True)
        assert tile_id in claim(project, user, "vote", 5)
        vote(project, user, tile_id, True)
        seen_people.add(user.id), seen_tiles.add(tile_id)


def test_nobody_is_signed_in_and_no_job_runs_in_a_restored_project(project, tmp_path):
    invite = people.invite(project, "Second lead", Role.LEAD).rpartition("/")[2]
    token = sign_in_by_link(project, invite, "a browser", "four blue herons")
    job_id = add_job(project, JobKind.RETRAIN, {})
    copy = restored(back_up(project, tmp_path / "b.zip").path, tmp_path / "copy")
    assert people.signed_in_user(project, token) and not people.signed_in_user(copy, token)
    assert sign_in_by_password(project, "Second lead", "four blue herons", "another")
    assert not sign_in_by_password(copy, "Second lead", "four blue herons", "another")
    with ZipFile(tmp_path / "b.zip") as backup:
        assert b"$argon2" not in backup.read("database.sqlite")
    assert copy.uuid == project.uuid and people.first_lead_link(copy)
    with copy.store.read() as session:
        assert jobs.get_job(session, job_id).state is JobState.FAILED
    assert last_backup(copy.folder) == last_backup(project.folder) is not None


def test_what_can_be_made_again_is_left_out(project, tmp_path):
    left_out = {"uploads/a.tif", "cache/a", "maps/a", "models/.1.a.partial/a", "tiles/00/unnamed.png"}
    for name in left_out:
        (project.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (project.folder / name).touch()
    assert not left_out & set(zipfile.ZipFile(back_up(project, tmp_path / "b.zip").path).namelist())


def test_a_backup_replaces_no_file_and_leaves_none_when_stopped(project, tmp_path):
    target = tmp_path / "out" / "b.zip"

    def fill_the_disk(step, done, total):
        if step == "Copying files" and done == 3:
            raise OSError(28, "No space left on device")

    with pytest.raises(DebrislabError, match=r"was not written.*Free some space"):
        back_up(project, target, fill_the_disk)
    assert not any(target.parent.iterdir()) and last_backup(project.folder) is None
    with pytest.raises(DebrislabError, match="exists already"):
        back_up(project, target, lambda *_: target.write_text("mine"))
    assert files_of(target.parent) == {"b.zip": b"mine"}
    with pytest.raises(DebrislabError, match="is a folder"):
        back_up(project, target.parent)


def test_labels_are_saved_also_when_a_tile_is_gone(project, tmp_path):
    lost = project.tile_path(tiles_of(project)[0].content_hash)
    lost.unlink()
    (project.folder / "zones").rename(tmp_path / "zones")
    (project.folder / "zones").write_text("can't be listed")
    written = back_up(project, tmp_path / "b.zip")
    with pytest.raises(DebrislabError, match=f"tiles/../{lost.name}, zones"):
        written.require_complete()
    assert rows_of(restored(written.path, tmp_path / "copy")) == rows_of(project)
