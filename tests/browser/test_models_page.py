"""The Models page, and what it and other pages say of jobs. The weights are tiny and random."""

import re
import zipfile

import pytest
from playwright.sync_api import expect
from sqlalchemy import delete

from db.models.catalogue import promote
from db.models.predictions import store_prediction
from db.schema.tables import LabelScore, Prelabel, Tile
from db.schema.vocabulary import JobKind, Role, Split, TileState
from debrislab.jobs.running import JobStopped
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_models
from tests.browser.chromium import choose
from tests.event_maps import map_event
from tests.jobs import run
from tests.mock_hub import serving_hub
from tests.projects import add_person, answer_tile, box, tiles_of, write_images
from tests.serving import Server
from tests.tiny_models import save_tiny_dinov2
from tests.trained import label_some, trained_project, with_copies
from training.backbones.weights import BACKBONES, PUBLISHED_FILE, PUBLISHED_REPO, weights_present


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    project = trained_project(folder / "project", folder / "weights", retrains=3)
    with serving_hub(folder / "home") as hub, Server(project) as server:
        server.hub, server.lead = hub, add_person(project, "Second lead", Role.LEAD)
        yield server


@pytest.fixture
def project(server):
    """With model 1 as the current one. Its own backbone is put back afterwards."""
    backbone = server.project.settings.training.backbone
    with server.project.store.write() as session:
        promote(session, 1)
    yield server.project
    set_backbone(server.project, backbone)


@pytest.fixture
def visit(server, project, open_page):
    def visit(path="models", tab=None):
        page = open_page(server, server.lead, path)
        if tab:
            page.get_by_role("tab", name=tab).click()
        return page

    return visit


def set_backbone(project, name):
    project.change_settings({"training": {"backbone": name}})


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def sees(page, text):
    expect(page.get_by_text(text)).to_be_visible()


def test_a_download_shows_progress_obeys_cancel_and_locks_nothing(server, visit, tmp_path):
    hub, page = server.hub, visit()
    weights = hub.repos[BACKBONES["dinov2"].hub_repo] = save_tiny_dinov2(tmp_path / "dinov2")
    (weights / "model.safetensors").write_bytes(bytes(5_500_000))
    hub.flowing.clear()
    choose(page, "clipseg is the paper's", "dinov2")
    button(page, "Fetch the weights").click()
    sees(page, "Downloading the dinov2 weights, in MB: 2 of 6")
    expect(button(page, "Retrain")).to_be_enabled()
    page.get_by_role("tab", name="All models").click()
    expect(button(page, "Promote").first).to_be_enabled()
    page.get_by_role("tab", name="Retrain").click()
    button(page, "Cancel").click()
    sees(page, "The download of the dinov2 weights was not finished.")
    assert not weights_present("dinov2") and not hub.unfinished_files()
    hub.flowing.set()
    button(page, "Fetch the weights").click()
    sees(page, "Its weights are on this computer")


def test_the_published_model_is_fetched_in_the_same_way_and_only_then_imported(server, visit, tmp_path):
    (tmp_path / PUBLISHED_FILE).write_bytes(bytes(3_500_000))
    server.hub.repos[PUBLISHED_REPO] = tmp_path
    server.hub.flowing.clear()
    page = visit()
    button(page, "Fetch the published model").click()
    sees(page, "Downloading the published model, in MB: 2 of 4")
    expect(button(page, "Retrain")).to_be_enabled()
    server.hub.flowing.set()
    expect(button(page, "Import the published model")).to_be_enabled()


def test_a_stale_page_neither_overwrites_the_backbone_nor_retrains_with_another(project, visit):
    page = visit()
    sees(page, "Its weights are on this computer")
    set_backbone(project, "dinov2")
    choose(page, "clipseg is the paper's", "clipseg")
    sees(page, "Nothing was overwritten")
    expect(page.get_by_role("combobox", name="clipseg is the paper's")).to_have_value("dinov2")
    assert OpenProject(project.folder).settings.training.backbone == "dinov2"
    choose(page, "clipseg is the paper's", "clipseg")
    sees(page, "Its weights are not on this computer")
    assert OpenProject(project.folder).settings.training.backbone == "clipseg"
    set_backbone(project, "dinov2")
    button(page, "Retrain").click()
    sees(page, "it is now round 4, with dinov2")
    expect(button(page, "Cancel")).to_have_count(0)


def test_compare_follows_the_labels_and_says_which_tiles_it_covers(project, visit):
    def compare_with_labels_of(side):
        for tile in val:
            answer_tile(project, tile.id, {project.annotator: box(side=side)})
        return visit(tab="Compare")

    def assert_dice(page, *figures):
        for model_id, figure in zip((3, 2), figures, strict=True):
            bar = f'[aria-label*="any debris"][aria-label*="Model {model_id}"][aria-label*="{figure}"]'
            expect(page.locator(bar)).to_be_visible()

    complete = tiles_of(project, TileState.COMPLETE)
    val = [tile for tile in complete if tile.split is Split.VAL]
    with project.store.write() as session:
        session.execute(delete(Prelabel))
        session.execute(delete(LabelScore))
        for tile in val:
            for model_id, side in ((3, 16), (2, 12)):
                store_prediction(session, tile, model_id, box(side=side), box(side=side))
    page = compare_with_labels_of(14)
    sees(page, "covers all of today's 2 complete val tiles")
    assert_dice(page, "0.87", "0.85")
    with project.store.write() as session:
        session.get(Tile, next(tile.id for tile in complete if tile not in val)).split = Split.VAL
    page = compare_with_labels_of(5)
    sees(page, "covers only 2 of today's 3 complete val tiles")
    assert_dice(page, "0.18", "0.30")
    expect(button(page, "Score on today's 3 val tiles")).to_be_enabled()

    with project.store.write() as session:
        store_prediction(session, val[0], 1, box(side=5), box(side=5))
    page.reload()
    page.get_by_role("tab", name="All models").click()
    sees(page, "all on the same 1 val tile, which helped to choose them")
    expect(page.locator('[aria-label^="model: 3; Dice: 0.17"]')).to_be_visible()
    expect(button(page, "Score all on today's 3 val tiles")).to_be_enabled()


def test_work_that_was_partly_done_is_headed_so(project, visit, tmp_path):
    (write_images(tmp_path, 3) / "bad.tif").write_text("no raster")
    with pytest.raises(JobStopped):
        run(project, JobKind.INGEST, paths=[str(tmp_path)], options={"event": "*Ida*"})
    page = visit("imagery")
    sees(page, "Last ingest: partly done")
    sees(page, re.compile(r"^Added 3 tiles to event \*Ida\*\..*bad\.tif", re.DOTALL))

    def interrupt(step, done, total):
        if step.startswith("Pre-labeling"):
            raise KeyboardInterrupt

    with project.store.write() as session:
        session.execute(delete(Prelabel).where(Prelabel.model_id == 3))
    with pytest.raises(JobStopped):
        run(project, JobKind.PROMOTE, interrupt, model_id=3)
    page = visit()
    sees(page, "Last promotion: partly done, then cancelled")
    sees(page, re.compile(r"Model 3 now pre-labels the round\.\sPre-labeling was not finished"))
    sees(page, "Background work is switched off")


def test_a_lead_compacts_exports_a_training_set_and_deletes_a_model(project, visit):
    with_copies(project)
    map_event(project, model_id=2)
    map_page = visit("map")
    choose(map_page, "Model", "Model 2")
    expect(button(map_page, "Update the map")).to_be_visible()
    page = visit(tab="Free space")
    button(page, "Compact …").click()
    sees(page, re.compile(r"This frees about \d+ kB"))
    button(page, "Compact them").click()
    sees(page, "Compacted 3 training sets")

    page.get_by_role("combobox", name="Models to delete").click()
    expect(page.get_by_role("option", name=re.compile("^Model"))).to_have_text(
        ["Model 3, from round 3", "Model 2, from round 2"]
    )
    page.get_by_role("option", name="Model 2").click()
    page.keyboard.press("Escape")
    button(page, "Delete …").click()
    sees(page, re.compile(r"Deleting model 2 frees \d"))
    sees(page, "The map of Ian by model 2 goes too")
    assert len(project_models(project)) == 3
    button(page, "Delete 1 model for good").dblclick(delay=60)
    sees(page, "Deleted model 2, which freed")
    expect(button(page, "Delete …")).to_be_disabled()
    map_page.reload()
    expect(button(map_page, "Make the map")).to_be_visible()

    page.get_by_role("tab", name="All models").click()
    expect(page.get_by_text("Data, settings and scores")).to_have_count(2)
    page.get_by_text("Data, settings and scores").first.click()
    button(page, "Export its training set").first.click()
    sees(page, "Exported the training set of model 3.")
    sees(page, "What model 3 was trained on")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert any(name.startswith("images/") for name in zipfile.ZipFile(download.value.path()).namelist())


def test_a_thorough_retrain_says_its_time_and_gives_a_model_with_its_own_blocks(tmp_path, open_page):
    project = trained_project(tmp_path / "project", tmp_path / "weights", retrains=0)
    label_some(project, project.annotator)
    with Server(project) as server:
        page = open_page(server, add_person(project, "Second lead", Role.LEAD), "models")
        sees(page, "Expected training time: under a minute, on two cores of a laptop.")
        button(page, "Train thoroughly").click()
        expect(page.get_by_text("Round 2 is open")).to_be_visible(timeout=120_000)
    (model,) = project_models(project)
    assert (project.folder / model.folder / "blocks.safetensors").is_file()


def test_the_live_model_is_switched_on_and_off_and_a_model_is_scored_on_test(project, visit):
    tiles = [
        tile for tile in tiles_of(project, TileState.COMPLETE) if tile.positive and tile.split is Split.TRAIN
    ]
    with project.store.write() as session:
        for tile in tiles[:2]:
            session.get(Tile, tile.id).split = Split.TEST
            session.execute(delete(Prelabel).where(Prelabel.tile_id == tile.id))
    page = visit(tab="All models")
    expect(button(page, "Score on today's 2 test tiles").first).to_be_visible()
    assert "on 2 test tiles" in run(project, JobKind.SCORE, model_ids=[1], on_test=True)
    page.reload()
    page.get_by_role("tab", name="Retrain").click()
    sees(page, "Model 1 on the test tiles")
    score = page.get_by_text(
        re.compile(r"Dice [\d.]+ on 2 test tiles, 2 with debris. Debris lies in too few")
    )
    expect(score.first).to_be_visible()
    switch, waiting = page.get_by_text("Fit a quick model"), page.get_by_text("It starts once 5 train tiles")
    switch.click()
    expect(waiting).to_be_visible()
    assert OpenProject(project.folder).settings.rounds.live_model
    switch.click()
    expect(waiting).to_be_hidden()
    assert not OpenProject(project.folder).settings.rounds.live_model
