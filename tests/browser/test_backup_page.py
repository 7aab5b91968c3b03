"""On PostgreSQL with a password, so that the real server and its jobs run there too."""

import re

import pytest
from playwright.sync_api import expect

from db.engines.store import PostgresUrl
from db.schema.vocabulary import Role
from debrislab.backup.restoring import restore_backup
from debrislab.backup.shelf import shelved_backups
from debrislab.project.opening import OpenProject, create_project
from tests.postgres import holds_password
from tests.projects import add_imagery, add_person, tiles_of, write_images
from tests.serving import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory, postgres):
    project = create_project(
        tmp_path_factory.mktemp("backed-up"), {}, PostgresUrl(postgres.guarded_address())
    )
    add_imagery(project, write_images(project.folder / "imagery", 2))
    with Server(project) as server:
        server.lead = add_person(project, "Second lead", Role.LEAD)
        yield server


def test_a_lead_backs_up_downloads_checks_and_deletes(server, open_page, tmp_path):
    project, page = server.project, open_page(server, server.lead, "backup")
    expect(page.get_by_text("never been backed up")).to_be_visible()
    page.get_by_role("button", name="Back up now").click()
    expect(page.get_by_text("The last backup was made")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    restore_backup(download.value.path(), tmp_path / "restored")
    assert len(tiles_of(OpenProject(tmp_path / "restored"))) == 2

    project.tile_path(tiles_of(project)[0].content_hash).unlink()
    page.get_by_role("button", name="Check now").click()
    expect(page.get_by_text("Missing tile: t00")).to_be_visible()
    assert not holds_password(page.content())

    page.get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="Delete it for good").click()
    expect(page.get_by_text("Deleted backup-")).to_be_visible()
    assert not shelved_backups(project.folder)
    expect(page.get_by_text("has been deleted or moved. The project holds none")).to_be_visible()
    expect(page.get_by_text(re.compile("The last backup was made|Wrote "))).to_have_count(0)


def test_only_backups_can_be_downloaded(server):
    http = server.client(server.lead)
    for name in ("last.json", "..%2Fdatabase.toml", "..%5Cdatabase.toml", "backup-1.zip"):
        reply = http.get(f"api/lead/backups/{name}")
        assert not holds_password(reply.text) and "made_at" not in reply.text
    assert reply.status_code == 404


def test_an_outage_of_the_database_shows_no_password_and_passes(server, postgres):
    http = server.client(server.lead)
    postgres.stop()
    try:
        replies = [http.get(path) for path in ("", "api/lead/backups/backup-1.zip")]
    finally:
        postgres.start()
    assert [reply.status_code for reply in replies] == [503, 503]
    assert not holds_password("".join(reply.text for reply in replies) + server.log.read_text())
    assert http.get("").status_code == 200
