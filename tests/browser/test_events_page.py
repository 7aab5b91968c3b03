"""Mending an ingest in the browser, while someone labels it."""

import pytest
from playwright.sync_api import expect

from db.schema.vocabulary import Role, Split
from debrislab.ingest.imagery_folder import ImageryUpload
from debrislab.project.status import project_flights
from tests.browser.chromium import choose
from tests.browser.editor_driver import Editor
from tests.imagery.rasters import north_up, texture, write_raster
from tests.projects import add_imagery, add_person, make_project, tiles_of
from tests.serving import Server

TYPO = "*Ain* <b>"


@pytest.fixture
def server(tmp_path):
    project = make_project(tmp_path / "project", tiles=0, annotators=1)
    folder = ImageryUpload.open_or_begin(project, 99).folder
    for seed, name in enumerate(("west", "east")):
        path = write_raster(folder / f"{name}.tif", texture(40, 40, seed), north_up(2.5, seed * 100))
        add_imagery(project, path, TYPO, as_test=True)
    with Server(project) as server:
        yield server


def test_a_lead_mends_and_removes_what_an_annotator_is_working_on(server, open_page):
    project = server.project
    page = open_page(server, add_person(project, "Reviewer", Role.LEAD), "events")

    def press(name, then=None):
        page.get_by_role("button", name=name).filter(visible=True).first.click()
        if then:
            expect(page.get_by_text(then).first).to_be_visible()

    press("Rename")
    page.get_by_label("New name").fill("Ian")
    press("Rename it", f"Renamed event {TYPO} to Ian.")
    press("Change split")
    press("Train on it", "This makes 8 tiles of Ian train and val tiles.")
    press("Change it", "Moved Ian to training")
    press("Undo", "Undone: Moved Ian")
    assert {tile.split for tile in tiles_of(project)} == {Split.TEST}
    press("Correct")
    page.get_by_label("Date").fill("2022-09-30")
    press("Save", "Flight first, 2022-09-30")

    editor = Editor(open_page(server, add_person(project, "Annotator"), "label"))
    editor.wait_for_task("vote")
    press("Remove files")
    choose(page, "Files", "east.tif")
    page.keyboard.press("Tab")
    press("Remove them", "This removes east.tif from event Ian: 4 tiles")
    expect(page.get_by_role("button", name="Remove them")).to_be_hidden()
    page.get_by_role("dialog").get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_text("Removed east.tif from event Ian: 4 tiles removed.")).to_be_visible()
    press("Remove event", "Nobody has labelled any of these tiles.")
    press("Remove it", "Removed event Ian")
    assert not project_flights(project)

    editor.vote(True)
    editor.wait_saved()
    editor.wait_until("screen.tasks.length <= 1 && screen.queue.exhausted")
    expect(editor.notices).to_have_count(0)

    choose(page, "Uploads to delete", "east.tif")
    page.keyboard.press("Escape")
    press("Delete …")
    press("Delete for good", "Deleted 1 uploaded file.")
    assert [path.name for path in project.folder.glob("uploads/*/*.tif")] == ["west.tif"]
