"""Where uploaded files land, when they come in several goes."""

import os
import shutil
import time
from types import SimpleNamespace

import pytest

from db.schema.vocabulary import Role
from debrislab.ingest.imagery_folder import ImageryUpload
from debrislab.transfer.importing.uploads import KEPT_SECONDS, LabelUpload, listing
from imagery.files.disk_space import SPARE_BYTES, DiskNearlyFull
from tests.projects import tiles_of

KINDS = [("uploads", ImageryUpload), ("label-uploads", LabelUpload)]


def put(member, name, content=b"pixels", route="uploads"):
    return member.http.put(f"api/lead/{route}", params={"name": name}, content=content)


def names(upload):
    return [path.name for path in upload.files()]


@pytest.mark.parametrize(("route", "kind"), KINDS)
def test_each_leads_files_gather_in_one_folder_and_none_replaces_another(server, join, route, kind):
    lead, other = join(Role.LEAD), join(Role.LEAD)
    assert put(other, "b.png", b"theirs", route).status_code == 200
    for name, content, status in [
        ("../../a.png", b"1", 200),
        ("b.png", b"2", 200),
        ("b.png", b"2", 200),
        ("b.png", b"3", 422),
        ("run.exe", b"4", 422),
        ("empty.png", b"", 422),
    ]:
        assert put(lead, name, content, route).status_code == status, name
    upload = kind.open_for(server.project, lead.user.id)
    assert {path.name: path.read_bytes() for path in upload.files()} == {"_._.._a.png": b"1", "b.png": b"2"}
    assert upload.folder.parent == server.project.folder / kind.ROOT
    assert not list(upload.folder.parent.glob(".*"))

    before = listing(upload.files())
    upload.drop(upload.files()[1:])
    assert put(lead, "b.png", b"33", route).status_code == 200 and listing(upload.files()) != before
    upload.drop(upload.files())
    assert kind.open_for(server.project, lead.user.id) is None and not upload.folder.exists()


@pytest.mark.parametrize("kind", [ImageryUpload, LabelUpload])
def test_an_upload_leaves_the_room_that_a_job_leaves(server, monkeypatch, kind):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**12, free=SPARE_BYTES + 9))
    kind.admit(server.project, "a.png", 9)
    with pytest.raises(DiskNearlyFull):
        kind.admit(server.project, "a.png", 10)


@pytest.mark.parametrize(
    ("image", "sidecar"), [("a.1.JPG", "a.1.jgw"), ("c.tif", "c.tif.aux.xml"), ("d.png", "d.PRJ")]
)
def test_a_sidecar_joins_its_image_also_after_the_ingest(server, join, image, sidecar):
    lead = join(Role.LEAD)
    folder = put(lead, image).json()["folder"]
    ImageryUpload.open_for(server.project, lead.user.id).close(lead.user.id)
    assert put(lead, sidecar).json()["folder"] == folder != put(lead, f"next {image}").json()["folder"]


def test_a_sidecar_that_may_be_another_flights_waits(server, join):
    lead = join(Role.LEAD)

    def open_upload():
        return ImageryUpload.open_for(server.project, lead.user.id)

    put(lead, "DJI_1.jpg"), put(lead, "DJI_1.jgw", b"first")
    (first := open_upload()).close(lead.user.id)
    put(lead, "DJI_1.jgw", b"second"), put(lead, "unrelated.tif")
    assert open_upload().earlier_with_image("DJI_1.jgw") == [first.folder]
    open_upload().close(lead.user.id)
    assert names(open_upload()) == [path.name for path in open_upload().lone_sidecars()] == ["DJI_1.jgw"]
    put(lead, "DJI_1.jpg", b"other pixels")
    assert names(open_upload()) == ["DJI_1.jgw", "DJI_1.jpg"] and not open_upload().lone_sidecars()
    assert (first.folder / "DJI_1.jgw").read_bytes() == b"first"

    open_upload().close(lead.user.id)
    put(lead, "DJI_1.prj")
    assert names(open_upload()) == ["DJI_1.prj"] and len(open_upload().earlier_with_image("DJI_1.prj")) == 2


def test_labels_left_for_a_week_go_with_the_next_upload(server, join):
    forgetful = join(Role.LEAD)
    put(forgetful, "a.zip", route="label-uploads")
    old = LabelUpload.open_for(server.project, forgetful.user.id)
    os.utime(old.folder, (0, time.time() - KEPT_SECONDS - 1))
    put(join(Role.LEAD), "a.zip", route="label-uploads")
    assert not old.files()


def test_a_refusal_names_a_pages_button_and_no_folder_of_the_server(server, join):
    lead, tile = join(Role.LEAD), tiles_of(server.project)[-1]
    picture = server.project.tile_path(tile.content_hash)
    aside = picture.rename(picture.with_suffix(".aside"))
    replies = [
        lead.http.get(path) for path in (f"api/tiles/{tile.id}/image", f"api/lead/tiles/{tile.id}/thumbnail")
    ]
    aside.rename(picture)
    missing, unreadable = (reply.json()["message"] for reply in replies)
    assert '"Check now"' in missing
    assert f"tiles/{picture.parent.name}/" in unreadable and str(server.project.folder) not in unreadable
