"""From imagery to a pre-label, by browser alone, on the Joplin tornado or else on a generated scene."""

import numpy as np
import pytest
from playwright.sync_api import expect

from consensus.classes import NO_DATA
from db.schema.vocabulary import Role, Split, TileState
from debrislab.project.status import project_status
from imagery.scene import generate_scene
from tests.browser.chromium import TEAM_HOST, choose
from tests.browser.desk_driver import Desk
from tests.browser.editor_driver import Editor
from tests.projects import add_person, add_team, make_project, stored_masks, tile_now, tiles_of
from tests.real_data import find_real_data
from tests.serving import Server
from tests.tiny_models import TINY_STEPS, save_tiny_clipseg

ROUND_TILES = 6
# The painted rectangles have nothing to do with the ground, so all that a model can learn is "mostly debris".
MOSTLY_POSITIVES = {"positive_share": 0.95, "batch_size": 16}
JOB_TIMEOUT_MS = 240_000


@pytest.fixture
def server(tmp_path):
    imagery = find_real_data("joplin") or tmp_path / "scene"
    if not imagery.exists():
        generate_scene(imagery / "scene.tif", columns=24, rows=24, meters_per_pixel=0.55)
    project = make_project(
        tmp_path / "project",
        tiles=0,
        rounds={"tiles": ROUND_TILES, "pool_sample": 40, "live_model": False},
        server={"imagery_folder": str(imagery)},
        training={
            "backbone": str(save_tiny_clipseg(tmp_path / "weights")),
            "input_size": 32,
            "steps": TINY_STEPS,
            **MOSTLY_POSITIVES,
        },
    )
    with Server(project, host=TEAM_HOST) as server:
        yield server


def ingest(page, server):
    page.goto(f"{server.url}imagery")
    choose(page, "Files and folders", "imagery/ (")
    page.keyboard.press("Escape")
    page.get_by_label("Event", exact=True).fill("Joplin")
    page.get_by_role("button", name="Ingest").click()
    expect(page.get_by_text("Last ingest: done")).to_be_visible(timeout=JOB_TIMEOUT_MS)


def classify(editor, tile_ids, is_positive):
    editor.switch_to("classify")
    remaining = set(tile_ids)
    while remaining:
        tile_id = editor.wait_for_task("vote")
        remaining.discard(tile_id)
        editor.vote(is_positive(tile_id))
    editor.wait_saved()


def paint(editor, project, tile_id, rectangles):
    """Returns the mask that the strokes should come to."""
    valid = project.picture(tile_now(project, tile_id)).valid
    expected = np.zeros(valid.shape, np.uint8)
    for value, (left, top, right, bottom) in rectangles:
        editor.choose_class(value)
        editor.fill_rectangle(left, top, right, bottom)
        expected[top:bottom, left:right] = value
    editor.submit()
    return np.where(valid, expected, NO_DATA)


def test_label_merge_settle_retrain_and_prelabel(server, open_page):
    project, team = server.project, add_team(server.project)
    lead = open_page(server, add_person(project, "Team lead", Role.LEAD))
    assert not lead.evaluate("isSecureContext")
    ingest(lead, server)
    assert 560 <= len(tiles_of(project)) <= 620

    first_round = tiles_of(project, TileState.VOTING)
    negative, contested = [tile.id for tile in first_round if tile.split is Split.TRAIN][:2]
    positives = {tile.id for tile in first_round} - {negative}
    editors = [Editor(open_page(server, user)) for user in team]
    for editor in editors:
        classify(editor, [tile.id for tile in first_round], lambda tile_id: tile_id in positives)

    painted = {tile_id: {} for tile_id in positives}
    for place, (user, editor) in enumerate(zip(team, editors, strict=True)):
        editor.switch_to("paint")
        for _ in positives:
            tile_id = editor.wait_for_task("mask")
            assert not editor.has_prelabel()
            rectangles = [(1, (3, 3, 78 + place, 80)), (2, (10, 12, 21, 19))]
            if tile_id == contested and place == 2:
                rectangles = [(2, (5, 5, 75, 75))]
            painted[tile_id][user.name] = paint(editor, project, tile_id, rectangles)
        editor.wait_saved()
        editor.page.goto(f"{server.url}account")
    for tile_id, masks in painted.items():
        np.testing.assert_equal(stored_masks(project, tile_id), masks)
    assert [tile.id for tile in tiles_of(project, TileState.HELD)] == [contested]

    lead.goto(f"{server.url}review")
    Desk(lead).expect_tile(contested)
    for user in team:
        expect(lead.locator(".pane").get_by_text(user.name)).to_be_visible()
    lead.get_by_role("button", name="Accept the consensus").click()
    expect(lead.get_by_text("No tile is held")).to_be_visible()
    assert project_status(project).count(state=TileState.COMPLETE) == ROUND_TILES

    lead.goto(f"{server.url}models")
    lead.get_by_role("button", name="Retrain").click()
    expect(lead.get_by_text("Last retrain: done")).to_be_visible(timeout=JOB_TIMEOUT_MS)
    lead.get_by_role("tab", name="All models").click()
    expect(lead.get_by_text("pre-labels now")).to_be_visible()
    lead.get_by_role("tab", name="Compare").click()
    expect(lead.get_by_text("Dice on the same 1 val tile")).to_be_visible()

    second_round = tiles_of(project, TileState.VOTING)
    assert {tile.round_id for tile in second_round} == {2}
    chosen = next(tile.id for tile in second_round if tile.split is Split.TRAIN)
    starts = []
    for editor in editors:
        editor.page.goto(f"{server.url}label")
        if editor is editors[0]:
            classify(editor, [tile.id for tile in second_round], lambda tile_id: tile_id == chosen)
        editor.switch_to("paint")
        assert editor.wait_for_task("mask") == chosen
        starts.append((editor.has_prelabel(), bool(np.isin(editor.mask(), (1, 2)).any())))
    assert sorted(starts) == [(False, False), (True, True), (True, True)]
