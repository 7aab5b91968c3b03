"""Serving as docs/deploying.md says: behind a TLS proxy, and through a tunnel."""

import random

import numpy as np
import pytest
from playwright.sync_api import expect

from db.schema.vocabulary import Role
from tests.browser.chromium import TEAM_HOST, sign_in
from tests.browser.editor_driver import Editor
from tests.browser.nginx import nginx
from tests.labeling_app.server.page_socket import open_socket, run_page
from tests.projects import add_person, box, make_project, stored_masks, vote_on_all
from tests.serving import Server, free_port

LARGE_BYTES = 40 * 10**6


@pytest.fixture(scope="module", params=["", "/team"], ids=["at the root", "under a prefix"])
def server(request, tmp_path_factory):
    prefix, port = request.param, free_port()
    project = make_project(tmp_path_factory.mktemp("deployed"), tiles=2)
    server = Server(project, prefix=prefix, public_url=f"https://{TEAM_HOST}:{port}{prefix}/")
    with nginx(tmp_path_factory.mktemp("nginx"), port, server.port, f"{prefix}/"), server:
        yield server


def test_a_lead_signs_in_labels_uploads_and_downloads(server, open_page, tmp_path):
    project, lead = server.project, add_person(server.project, "Far away", Role.LEAD)
    vote_on_all(project, lead)
    page = sign_in(open_page(ignore_https_errors=True), server, lead)
    [cookie] = [one for one in page.context.cookies() if one["name"].startswith("debrislab")]
    assert cookie["secure"] and cookie["httpOnly"] and server.url.endswith(cookie["path"])

    page.get_by_role("link", name="Label", exact=False).first.click()
    editor = Editor(page)
    editor.switch_to("paint")
    tile = editor.wait_for_task("mask")
    editor.fill_rectangle(0, 0, 10, 10)
    editor.submit()
    editor.wait_saved()
    assert np.array_equal(stored_masks(project, tile)[lead.name], box())

    large = tmp_path / "flight.tif"
    large.write_bytes(random.Random(0).randbytes(LARGE_BYTES))
    page.goto(f"{server.url}imagery")
    page.get_by_label("Imagery files").set_input_files(large)
    expect(page.get_by_text("Uploaded 1 of 1")).to_be_visible()
    [arrived] = project.folder.glob("uploads/*/flight.tif")

    (project.folder / "backups").mkdir(exist_ok=True)
    arrived.rename(project.folder / "backups" / "backup-2026-01-01-120000.zip")
    page.goto(f"{server.url}backup")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_bytes() == large.read_bytes()


def test_a_tunnel_may_replace_the_host_by_localhost(server):
    http = server.client(add_person(server.project, "In a tunnel"))
    origin = "/".join(server.url.split("/")[:3])
    asked = http.post("api/claims", json={"stage": "vote", "count": 0}, headers={"Origin": origin})
    assert asked.status_code == 200
    with open_socket(server, http, origin=origin) as socket:
        assert run_page(socket, "account").path == "account"
