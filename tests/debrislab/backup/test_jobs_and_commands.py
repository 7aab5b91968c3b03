import json

import pytest
from typer.testing import CliRunner

from consensus.errors import DebrislabError
from db.schema.vocabulary import JobKind
from debrislab.backup.shelf import KEPT, new_backup_path, shelved_backups
from labeling_app.cli.main import app
from tests.jobs import add_job, run_job
from tests.projects import tiles_of


def run(project, kind):
    return run_job(project, add_job(project, kind, {}))


def shelve(project, count):
    (project.folder / "backups").mkdir()
    (project.folder / "backups" / "my own.zip").touch()
    for _ in range(count):
        new_backup_path(project.folder).touch()
    return [backup.path for backup in shelved_backups(project.folder)]


def test_old_backups_are_deleted(project):
    earlier = shelve(project, KEPT + 1)
    assert "Deleted 2 older backups" in run(project, JobKind.BACKUP)
    newest, *rest = shelved_backups(project.folder)
    assert newest.size and [backup.path for backup in rest] == earlier[: KEPT - 1]
    assert (project.folder / "backups" / "my own.zip").exists()


def test_old_backups_are_kept_while_the_project_has_damage(project):
    shelve(project, KEPT)
    project.tile_path(tiles_of(project)[0].content_hash).write_bytes(b"rot")
    with pytest.raises(DebrislabError, match="all older ones were kept"):
        run(project, JobKind.BACKUP)
    assert len(shelved_backups(project.folder)) == KEPT + 1
    with pytest.raises(DebrislabError, match="Damaged tile: t00"):
        run(project, JobKind.CHECK)


def test_the_commands(project, tmp_path):
    def debrislab(*words):
        return CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)

    assert "Wrote" in debrislab("backup", project.folder, tmp_path / "b.zip").stdout
    assert "Nobody is signed in" in debrislab("restore", tmp_path / "b.zip", tmp_path / "copy").stdout
    sound = debrislab("check", tmp_path / "copy")
    assert sound.exit_code == 0 and "All is sound" in sound.stdout

    project.tile_path(tiles_of(project)[0].content_hash).unlink()
    damaged = debrislab("check", project.folder, "--json")
    report = json.loads(damaged.stdout)
    (problem,) = report["problems"]
    assert damaged.exit_code == 1 and not report["ok"] and report["checked"]["tile"] == 4
    assert (problem["kind"], problem["fault"], problem["name"]) == ("tile", "missing", "t00")
    assert "backup" in problem["remedy"]
