"""Smart click, on the worker's grids from tiny random weights. They tell the yard's parts by colour."""

import numpy as np
import pytest
from playwright.sync_api import expect

from db.schema.vocabulary import Role
from tests.browser.chromium import give_sign_in
from tests.browser.desk_driver import Desk
from tests.browser.editor.stored import stored_answers
from tests.browser.editor.yard import NO_DATA_CORNER, OTHER_PLANK, PLANK, SHEET, mask_of, write_yards
from tests.browser.editor_driver import Editor
from tests.jobs import work
from tests.projects import add_imagery, add_person, claim, give_model, make_project, paint, vote_on_all
from tests.serving import Server
from tests.tiny_models import save_tiny_dinov2

ON_SHEET, ON_PLANK, ON_LAWN = (22, 35), (25, 12), (70, 35)
PIECE = np.s_[66:69, 84:87]
PRELABEL = mask_of((SHEET, 1))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Only one painter is needed, so every tile starts from its pre-label."""
    training = {"backbone": str(save_tiny_dinov2(tmp_path_factory.mktemp("weights"))), "input_size": 96}
    project = make_project(tmp_path_factory.mktemp("click") / "project", 0, annotators=1, training=training)
    add_imagery(project, write_yards(project.folder / "imagery", 6))
    vote_on_all(project, add_person(project, "Sees debris everywhere"))
    assert not work(project)
    give_model(project, PRELABEL)
    return project


@pytest.fixture(scope="module")
def server(project):
    with Server(project) as server:
        yield server


def click(editor, value, spot):
    editor.press("j", str(value))
    editor.drag([spot])
    return editor.mask()


def expect_tool(editor, tool):
    expect(editor.root.locator('.tools [aria-pressed="true"]')).to_have_attribute("data-tool", tool)


def test_a_click_takes_similar_ground_offline_and_is_one_step(painter, project, user):
    tile = painter.wait_for_task("mask")
    painter.wait_until("screen.painter.offer.grid")
    painter.page.context.set_offline(True)
    high = click(painter, 2, ON_SHEET)
    assert (high[SHEET] == 2).all() and ((high > 0) == (PRELABEL > 0)).all()
    planks = click(painter, 1, ON_PLANK)
    assert (planks[PLANK] == 1).mean() > 0.8 and (planks[OTHER_PLANK] == 1).mean() > 0.5
    assert (planks[SHEET] == 2).all() and (planks == 0).mean() > 0.8
    painter.drag([ON_SHEET], "right")
    erased = painter.mask()
    assert not erased[SHEET].any() and (erased[PLANK] == planks[PLANK]).all()
    painter.drag([(90, 3)])  # No data takes neither paint nor a step.

    for before in (planks, high, PRELABEL):
        painter.press("Control+z")
        assert np.array_equal(painter.mask(), before)
    assert painter.has_prelabel()
    assert np.array_equal(click(painter, 2, ON_SHEET), high)  # What was undone has no say.
    lawn = click(painter, 1, (84, 4))
    assert (lawn[:8, 87] == 1).any() and (lawn[NO_DATA_CORNER] == 255).all()
    painter.submit()
    painter.page.context.set_offline(False)
    painter.wait_saved()
    assert np.array_equal(stored_answers(project, user, "mask")[tile][0].value, lawn)


def test_hand_work_is_spared_also_after_a_reload_or_elsewhere_unless_it_is_clicked(painter, open_editor):
    painted, erased = np.s_[20:26, 60:80], np.s_[44:50, 60:80]
    painter.wait_until("screen.painter.offer?.grid")
    painter.press("2")
    painter.fill_rectangle(60, 20, 80, 26)
    painter.press("0")
    painter.fill_rectangle(60, 44, 80, 50)  # It changes no pixel, yet says something.
    lawn = click(painter, 1, ON_LAWN)
    assert (lawn[28:42, 66:74] == 1).all() and (lawn[painted] == 2).all() and not lawn[erased].any()
    expected = click(painter, 0, ON_LAWN)
    assert not expected[30:40, 60:80].any() and (expected[painted] == 2).all()

    painter.press("Control+z")
    painter.page.reload()
    painter.wait_until("screen.painter?.offer?.grid")
    assert np.array_equal(click(painter, 0, ON_LAWN), expected)
    assert not click(painter, 1, ON_LAWN)[erased].any()
    painter.press("Control+z")
    painter.wait_saved()

    elsewhere = open_editor("paint")
    elsewhere.wait_until("screen.painter.offer?.grid")
    assert (click(elsewhere, 0, (70, 28))[painted] == 2).all()
    assert not click(elsewhere, 0, (70, 22))[21:24, 66:74].any()


def test_a_lead_corrects_the_consensus_with_it(open_page, server, project, user):
    (tile,) = claim(project, user, "mask")
    paint(project, user, tile, mask_of((SHEET, 1), (PIECE, 1)))
    page = open_page(server, add_person(project, "Corrects", Role.LEAD), f"review?shelf=all&people={user.id}")
    desk, editor = Desk(page), Editor(page)
    desk.expect_tile(tile)
    desk.press("p")
    expect_tool(editor, "click")
    assert editor.wait_for_task("correction") == tile
    editor.wait_until("screen.painter.offer.grid")
    assert np.array_equal(click(editor, 0, ON_SHEET), mask_of((PIECE, 1)))  # Small, but on other ground.


def test_without_a_grid_the_brush_stands_in_and_the_reason_is_given(open_page, server, project, user):
    page = open_page()
    lack = {"missing": "It is being prepared.", "retry_seconds": 0}
    page.route("**/click-grid?*", lambda route: route.fulfill(json=lack))
    give_sign_in(page.context, server, user)
    page.goto(f"{server.url}label")
    editor, note = Editor(page), page.locator(".no-click")
    editor.switch_to("paint")
    expect(note).to_have_text(lack["missing"])
    expect_tool(editor, "brush")
    editor.press("e", "j")
    expect(editor.toast).to_have_text(lack["missing"])
    expect_tool(editor, "brush")

    editor.drag([ON_LAWN])
    page.unroute_all()
    editor.read("screen.poll()")
    expect(note).to_contain_text("is ready")
    expect_tool(editor, "brush")  # They have begun with it.
    editor.page.reload()
    expect_tool(editor, "click")
    expect(note).to_be_hidden()
    editor.press("b")
    editor.page.reload()
    editor.wait_until("screen.painter?.offer?.grid")
    expect_tool(editor, "brush")
