"""Uploads in several goes, the export on offer, and how refusals read on those pages."""

import re
import zipfile

import pytest
from PIL import Image
from playwright.sync_api import expect

from db import jobs
from db.schema.vocabulary import JobKind, JobState, Role
from debrislab.ingest.sources import recorded_sources
from debrislab.jobs.control import record_ending
from debrislab.jobs.files import Ending
from debrislab.project.status import project_events, project_flights
from debrislab.transfer.exporting import export_archive_path
from tests.imagery.archives import files_of, pack
from tests.imagery.label_formats.reading import save_json
from tests.imagery.rasters import north_up, texture, write_raster
from tests.jobs import add_job, run_job
from tests.projects import add_person, answer_tile, box, make_project, tiles_of
from tests.serving import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(make_project(tmp_path_factory.mktemp("files"), annotators=1)) as server:
        server.lead = add_person(server.project, "Second lead", Role.LEAD)
        yield server


def upload(page, *paths, then):
    expect(page.locator("input[type=file]")).to_be_enabled()
    page.locator("input[type=file]").set_input_files(paths)
    expect(page.get_by_text(then)).to_be_visible()


def world_file(path, west):
    path.write_text(f"1\n0\n0\n-1\n{west + 0.5}\n3299999.5\n")
    return path


def test_imagery_and_its_sidecars_come_in_several_goes(server, open_page, tmp_path):
    for seed, name in enumerate(("west --crs.png", "east.png")):
        Image.fromarray(texture(50, 50, seed=seed).transpose(1, 2, 0)).save(tmp_path / name)
    page = open_page(server, server.lead, "imagery")
    upload(page, tmp_path / "west --crs.png", then="1 file so far")
    upload(page, tmp_path / "east.png", then="2 files so far")
    expect(page.get_by_text(re.compile(r"uploads/[-\w]+/ \(2 in all\)"))).to_be_visible()
    page.reload()
    upload(page, world_file(tmp_path / "west --crs.pgw", 500_000), then="3 files so far")
    upload(page, world_file(tmp_path / "east.pgw", 500_050), then="4 files so far")
    page.get_by_label("Event", exact=True).fill("Coast")
    page.get_by_role("button", name="Ingest").click()
    said = page.get_by_text("does not say in which coordinate system").inner_text()
    assert re.search(
        r'(?m)^uploads/[-\w]+/west --crs\.png has map .* Fill in "CRS" under "More options"', said
    )
    assert "--" not in page.get_by_test_id("stMain").inner_text().replace("west --crs", "")

    upload(page, world_file(tmp_path / "east.pgw", 500_100), then="wait for their image: east.pgw")
    page.get_by_role("button", name="Use them there").click()
    expect(page.get_by_text("Put east.pgw beside the images")).to_be_visible()
    page.get_by_text("More options", exact=True).click()
    page.get_by_label("CRS, for files").fill("EPSG:32616")
    page.get_by_role("button", name="Ingest").click()
    expect(page.get_by_text("Added 2 tiles")).to_be_visible()
    columns = sorted(tile.cell_column for tile in tiles_of(server.project) if tile.cell_column is not None)
    assert columns[1] - columns[0] == 2
    [folder] = {
        one.source.path.parent for one in recorded_sources(server.project) if one.event.name == "Coast"
    }

    upload(page, tmp_path / "east.png", then="1 file so far")
    expect(page.get_by_text(re.compile(r"uploads/[-\w]+/ \(1 in all\)"))).to_be_visible()
    expect(page.get_by_text(f"uploads/{folder.name}/ (2 in all)")).to_have_count(0)


def test_two_moments_are_asked_about_and_no_tick_outlasts_its_ingest(server, open_page):
    folder = server.project.folder / "imagery" / "town"
    for seed, day in enumerate(("2021-03-01", "2022-09-30")):
        (folder / day).mkdir(parents=True)
        write_raster(folder / day / "a.tif", texture(50, 50, seed + 20), north_up(east=5000))
    page = open_page(server, add_person(server.project, "Third lead", Role.LEAD), "imagery")
    page.get_by_role("combobox", name="Files and folders").click()
    page.get_by_role("option", name="imagery/town/ (2 in all)").click()
    page.keyboard.press("Escape")
    page.get_by_label("Event", exact=True).fill("Town")
    page.get_by_text("Keep this whole event as the test set").click()
    tick = page.get_by_role("checkbox", name="Keep this whole event")
    page.get_by_role("button", name="Ingest").click()
    expect(page.get_by_text("2022-09-30, 1 file: imagery/town/2022-09-30/a.tif")).to_be_visible()
    expect(tick).to_be_checked()
    assert "--" not in page.get_by_test_id("stMain").inner_text()
    assert "Town" not in [event.name for event in project_events(server.project)]

    page.get_by_role("button", name="After the storm: label them").nth(1).click()
    page.get_by_role("button", name="Ingest the rest").click()
    expect(page.get_by_text("already in the flight")).to_be_visible()
    expect(tick).not_to_be_checked()
    page.get_by_role("button", name="Before the storm", exact=True).click()
    expect(page.get_by_text("are not labelled")).to_be_visible()
    expect(page.get_by_role("button", name="Ingest the rest")).to_have_count(0)
    flights = [one for one in project_flights(server.project, with_before=True) if one.event.name == "Town"]
    assert [(one.name, str(one.date), one.event.is_test) for one in flights] == [
        ("before", "2021-03-01", True),
        ("first", "2022-09-30", True),
    ]

    page.get_by_label("Event", exact=True).fill("storm")
    page.get_by_text("Keep this whole event as the test set").click()
    page.get_by_role("button", name="Ingest", exact=True).click()
    expect(page.get_by_text("would turn all of its tiles into test tiles")).to_be_visible()


def test_an_archive_is_uploaded_and_ingested_with_its_sidecars(server, open_page, tmp_path):
    (folder := tmp_path / "2022-09-30").mkdir()
    Image.fromarray(texture(50, 150, seed=5).transpose(1, 2, 0)).save(folder / "a.png")
    world_file(folder / "a.pgw", 600_000)
    (folder / "a.prj").write_text("EPSG:32616")
    (tmp_path / "urls.txt").write_text("http://127.0.0.1/a.tif")
    archive = pack(tmp_path / "Flight 1.tar.gz", files_of(tmp_path))
    page = open_page(server, add_person(server.project, "Fourth lead", Role.LEAD), "imagery")
    upload(page, archive, tmp_path / "urls.txt", then="1 file so far: Flight 1.tar.gz")
    expect(page.get_by_text("urls.txt is no image, sidecar or archive")).to_be_visible()
    page.get_by_label("Event", exact=True).fill("Packed")
    page.get_by_role("button", name="Ingest").click()
    expect(page.get_by_text("Added 3 tiles")).to_be_visible()


def test_labels_come_in_several_goes_and_only_what_was_tried_is_imported(server, open_page, tmp_path):
    first, second, wrong = (tmp_path / f"t0{number}.png" for number in range(3))
    for path in (first, second, wrong):
        Image.fromarray(box()).save(path)
    page = open_page(server, server.lead, "transfer")
    imports = page.get_by_role("button", name="Import", exact=True)
    upload(page, first, then="1 file so far")
    page.get_by_label("Whose labels they are").fill("Earlier work")
    page.get_by_role("button", name="Dry run").click()
    expect(page.get_by_text("Would import 1 mask")).to_be_visible()
    expect(imports).to_be_enabled()

    upload(page, second, wrong, then="3 files so far")
    expect(imports).to_be_disabled()
    expect(page.get_by_text("Would import")).to_have_count(0)
    page.get_by_role("button", name="Remove", exact=True).click()
    page.get_by_role("combobox", name="Files to remove").click()
    page.get_by_role("option", name=wrong.name).click()
    page.get_by_text("Files to remove").click()
    page.get_by_role("button", name="Remove 1 file").click()
    expect(page.get_by_text("2 files so far")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Dry run").click()
    expect(page.get_by_text("Would import 2 masks")).to_be_visible()
    imports.click()
    expect(page.get_by_text("Imported 2 masks")).to_be_visible()
    expect(page.get_by_text("so far")).to_have_count(0)


def test_a_dry_run_that_would_import_nothing_asks_and_gets_no_tick(server, open_page, tmp_path):
    Image.new("RGB", (32, 32), "#12b886").save(tmp_path / "t02.png")
    page = open_page(server, add_person(server.project, "Fifth lead", Role.LEAD), "transfer")
    imports = page.get_by_role("button", name="Import", exact=True)
    upload(page, tmp_path / "t02.png", then="1 file so far")
    page.get_by_label("Whose labels they are").fill("Painter")
    page.get_by_role("button", name="Dry run").click()
    heading = page.locator("p", has_text="nothing would be imported")
    expect(heading.get_by_role("img")).to_have_text("error")
    expect(page.get_by_role("img", name="Colour #12b886")).to_have_css(
        "background-color", "rgb(18, 184, 134)"
    )
    expect(imports).to_be_disabled()
    page.get_by_role("button", name="Discard the upload").click()
    expect(page.get_by_text("Discarded 1 uploaded file")).to_be_visible()
    expect(page.get_by_text("so far")).to_have_count(0)
    expect(page.get_by_text("unknown class")).to_have_count(0)

    images = [{"id": 1, "file_name": "t02.png"}]
    upload(page, save_json(tmp_path, {"images": images, "annotations": []}), then="1 file so far")
    page.get_by_role("combobox", name="Format of the files").click()
    page.get_by_role("option", name="COCO").click()
    expect(page.get_by_text("A JSON file of polygons")).to_be_visible()
    page.get_by_label("Whose labels they are").fill("Painter")
    page.get_by_role("button", name="Dry run").click()
    expect(page.get_by_text("not one shape in labels.json")).to_be_visible()
    page.get_by_text("All these images are free of debris", exact=True).click()
    page.get_by_role("button", name="Dry run").click()
    expect(page.get_by_text("Would import 1 mask")).to_be_visible()
    expect(imports).to_be_enabled()


def test_the_export_on_offer_has_its_date_and_outlasts_a_failed_one(server, open_page):
    project = server.project
    answer_tile(
        project, next(tile.id for tile in tiles_of(project) if tile.name == "t03"), {server.lead: box()}
    )
    run_job(project, made := add_job(project, JobKind.EXPORT, {"include_held": False}))
    with project.store.write() as session:
        jobs.get_job(session, made).created_at -= 3.5 * 24 * 3600
    record_ending(
        project, add_job(project, JobKind.EXPORT, {}), Ending(JobState.FAILED, "The disk is full.", {})
    )
    page = open_page(server, server.lead, "transfer")
    day = re.search(r"\d{4}-\d\d-\d\d", page.get_by_text("Made 3 days ago, on").inner_text())[0]
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.suggested_filename.startswith(f"dataset-{day}-")

    export_archive_path(project, made).unlink()
    page.reload()
    expect(page.get_by_role("button", name="Every decision by a lead")).to_be_visible()
    expect(page.get_by_role("link", name="Download")).to_have_count(0)


def test_a_lead_sets_the_licence_sees_the_key_and_exports_with_names(server, open_page):
    project = server.project
    answer_tile(project, next(t.id for t in tiles_of(project) if t.name == "t02"), {server.lead: box()})
    page = open_page(server, server.lead, "settings")
    page.get_by_label("Licence").fill("CC BY 4.0")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved the settings.")).to_be_visible()
    page.goto(f"{server.url}transfer")
    expect(page.get_by_text("The datasheet has no citation yet")).to_be_visible()
    page.get_by_text("Key to the pseudonyms").click()
    with page.expect_download() as key:
        page.get_by_role("button", name="CSV").filter(has_not_text="decision").click()
    assert f"{server.lead.pseudonym},Second lead" in key.value.path().read_text(encoding="utf-8")

    page.get_by_text("Real names, in place of pseudonyms").click()
    page.get_by_role("button", name="Export", exact=True).click()
    expect(page.get_by_text(", with real names.")).to_be_visible(timeout=60_000)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert "annotators/Second lead/t02.png" in archive.namelist()
        assert b"Licence: CC BY 4.0" in archive.read("README.md")
    page.get_by_text("Those waiting for answers").click()
    expect(page.get_by_text("Convert masks to polygons")).to_be_visible()
