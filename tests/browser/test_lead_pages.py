import re
import zipfile

import pytest
from PIL import Image
from playwright.sync_api import expect

from db.schema.vocabulary import Role, TileState
from debrislab.labeling.guidelines import example_tiles, guideline_text
from debrislab.team import people
from imagery.scene import generate_scene
from tests.browser.chromium import TEAM_HOST, choose, give_sign_in
from tests.projects import add_person, add_scene, box, make_project, tiles_of
from tests.serving import Server

LEAD_PAGES = {
    "people": "People",
    "models": "Models",
    "imagery": "Add imagery",
    "pool": "Choose tiles for this round",
    "guidelines": "Guidelines",
    "transfer": "Export and import",
    "settings": "Settings",
}
MARKUP = "![x](http://elsewhere.test/x.png) <img src=x> **b**"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("lead"), tiles=0, rounds={"tiles": 1})
    add_scene(project, columns=6, rows=4, meters_per_pixel=50 / 32)
    with Server(project, host=TEAM_HOST, prefix="/team") as server:
        server.lead = add_person(project, "Second lead", Role.LEAD)
        yield server


@pytest.fixture
def visit(server, open_page):
    page = open_page()
    give_sign_in(page.context, server, server.lead)

    def visit(path):
        page.goto(server.url + path)
        expect(page.get_by_role("heading", name=LEAD_PAGES[path], exact=True)).to_be_visible()
        return page

    return visit


def test_a_lead_stays_signed_in_and_nothing_is_asked_of_another_host(server, visit):
    page, asked = visit("people"), []
    page.context.on("request", lambda request: asked.append(request.url))
    page.reload()
    expect(page.get_by_role("heading", name="People", exact=True)).to_be_visible()
    second_tab = page.context.new_page()
    second_tab.goto(page.url)
    expect(second_tab.get_by_role("heading", name="People", exact=True)).to_be_visible()
    assert [url for url in asked if not url.startswith((server.url, "data:", "blob:"))] == []


def test_an_annotator_reaches_no_leads_page(server, open_page):
    page = open_page(server, add_person(server.project, "Curious"))
    for path in ("people", "review", "overview"):
        page.goto(server.url + path)
        page.wait_for_url(f"{server.url}label")
        expect(page.get_by_role("link", name="Account")).to_be_visible()
        expect(page.get_by_role("link", name="People")).to_have_count(0)


def test_someone_invited_gets_in_and_is_out_once_disabled(server, visit, open_page):
    page = visit("people")
    page.get_by_label("Name").fill(MARKUP)
    page.get_by_role("button", name="Invite").click()
    link = page.get_by_text(re.compile("/invite/")).inner_text()
    assert link.startswith(server.url)
    expect(page.get_by_text(MARKUP, exact=True)).to_be_visible()

    invited = open_page()
    invited.goto(link)
    invited.get_by_role("button", name="Sign in").click()
    invited.get_by_role("link", name="Account").click()
    expect(invited.get_by_text(f"signed in as {MARKUP}")).to_be_visible()
    expect(invited.get_by_role("link", name="Sign out")).to_be_visible()
    people.set_disabled(server.project, MARKUP, True)
    invited.get_by_role("link", name="Label").click()
    expect(invited.get_by_text("You are not signed in")).to_be_visible()


def test_signing_out(server, open_page):
    page = open_page(server, add_person(server.project, "Leaving"), "account")
    page.get_by_role("link", name="Sign out").click()
    page.get_by_role("button", name="Leave without a password").click()
    expect(page.get_by_text("You are not signed in")).to_be_visible()


def test_tiles_join_the_round_from_the_sheet_and_by_area(server, visit):
    page = visit("pool")
    page.get_by_text("Add", exact=True).first.click()
    page.get_by_role("button", name="Add the 1 ticked tile").click()
    expect(page.get_by_text("Added 1 tile to the round")).to_be_visible()

    pool = tiles_of(server.project, TileState.POOL)
    west = min(tile.cell_column for tile in tiles_of(server.project))
    page = visit("pool")
    expect(page.get_by_role("button", name="Add the 0 ticked tiles")).to_be_visible()
    chart = page.locator(".vega-embed svg.marks").first
    expect(chart).to_be_visible()
    frame = chart.bounding_box()
    page.mouse.move(frame["x"] + 20, frame["y"] + 20)
    page.mouse.down()
    page.mouse.move(frame["x"] + 40, frame["y"] + 290, steps=5)
    page.mouse.up()
    page.get_by_role("button", name=re.compile("in this area")).click()
    page.get_by_role("dialog").get_by_role("button", name=re.compile("Add . tiles")).click()
    expect(page.get_by_text(re.compile("Added . tiles to the round"))).to_be_visible()
    remaining = {tile.id for tile in tiles_of(server.project, TileState.POOL)}
    assert remaining == {tile.id for tile in pool if tile.cell_column != west} != {tile.id for tile in pool}


def test_an_upload_is_ingested(server, visit, tmp_path):
    generate_scene(tmp_path / "second flight.tif", seed=1, columns=2, rows=1, meters_per_pixel=0.5)
    page = visit("imagery")
    page.get_by_label("Imagery files").set_input_files(tmp_path / "second flight.tif")
    expect(page.get_by_text("Uploaded 1 of 1")).to_be_visible()
    page.get_by_label("Event", exact=True).fill("Second")
    page.get_by_role("button", name="Ingest").click()
    expect(page.get_by_text("Added 2 tiles")).to_be_visible()


def test_an_imported_mask_is_downloaded_again_and_becomes_an_example(server, visit, tmp_path):
    name = tiles_of(server.project, TileState.VOTING)[0].name
    Image.fromarray(box(value=7)).save(tmp_path / f"{name}.png")
    page = visit("transfer")
    page.locator("input[type=file]").set_input_files(tmp_path / f"{name}.png")
    page.get_by_label("Whose labels they are").fill("Earlier work")
    page.get_by_text("Take them as final").click()
    expect(page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    page.get_by_role("button", name="Dry run").click()
    expect(page.get_by_text("unknown class '7'")).to_be_visible()
    page.reload()
    choose(page, "Meaning of class 1", "high")
    expect(page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    page.get_by_role("button", name="Dry run").click()
    expect(page.get_by_text("Would import 1 mask")).to_be_visible()
    assert not tiles_of(server.project, TileState.COMPLETE)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported 1 mask")).to_be_visible()
    page.get_by_role("button", name="Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert any(
        entry.endswith(f"masks/{name}.png") for entry in zipfile.ZipFile(download.value.path()).namelist()
    )

    page = visit("guidelines")
    page.get_by_label("Annotators open these").fill("Boats count.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved the guidelines")).to_be_visible()
    page.get_by_label("What it shows").fill("A wrack line")
    page.get_by_role("button", name="Add as an example").click()
    expect(page.get_by_role("button", name="Remove")).to_be_visible()
    assert guideline_text(server.project) == "Boats count."
    assert [example.caption for example in example_tiles(server.project)] == ["A wrack line"]


def test_settings_and_the_backbone_are_saved(server, visit):
    page = visit("settings")
    page.get_by_label("People who answer each tile", exact=True).fill("2")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Change it").click()
    expect(page.get_by_text("Saved the settings")).to_be_visible()
    expect(visit("models").get_by_text(re.compile("Its weights are"))).to_be_visible()
    server.project.reload_settings()
    assert server.project.settings.labeling.annotators_per_tile == 2
