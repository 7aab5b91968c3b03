"""Jobs leave the last of the disk to the annotators."""

import shutil
from types import SimpleNamespace

import pytest

from consensus.errors import DebrislabError
from db.schema.vocabulary import JobKind
from debrislab.project.opening import create_project
from tests.jobs import add_job, run_job
from tests.projects import add_team, claim, tiles_of, vote, write_images
from tests.survival.disks import MEGABYTES, SmallDisk, fillable_disk

ROOM = 4 * 10**6


def leave_little_room(disk, monkeypatch):
    """Returns what frees it again. Without a disk of its own, the system's answer is made up."""
    if isinstance(disk, SmallDisk):
        disk.fill(leaving=ROOM)
        return disk.free

    def used():
        return sum(path.stat().st_size for path in disk.folder.rglob("*"))

    limit = used() + ROOM
    monkeypatch.setattr(
        shutil, "disk_usage", lambda _: SimpleNamespace(total=MEGABYTES << 20, free=limit - used())
    )
    return monkeypatch.undo


def test_an_ingest_stops_while_there_is_still_room_for_answers(tmp_path_factory, monkeypatch):
    images = write_images(tmp_path_factory.mktemp("images"), 32, size=256)
    with fillable_disk(tmp_path_factory.mktemp("disk")) as disk:
        project = create_project(disk.folder / "project", {})
        (user,) = add_team(project, 1)

        def ingest(*paths):
            arguments = {"paths": list(map(str, paths)), "options": {"event": "storm"}}
            return run_job(project, add_job(project, JobKind.INGEST, arguments))

        ingest(images / "t00.png")
        free = leave_little_room(disk, monkeypatch)
        # As if the room had been there when the ingest began.
        monkeypatch.setattr("imagery.ingest.room.room_at", lambda _: 10**12)
        with pytest.raises(DebrislabError, match=r"nearly full.*kept for annotators"):
            ingest(images)
        vote(project, user, claim(project, user, "vote")[0], True)
        run_job(project, add_job(project, JobKind.CHECK, {}))
        free()
        ingest(images)
        assert len(tiles_of(project)) == 32
