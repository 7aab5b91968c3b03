"""Each tool, by keys and mouse, on a tile whose parts are known."""

import numpy as np
from playwright.sync_api import expect

from db.models import catalogue
from db.models.predictions import store_prediction
from db.schema.tables import Model
from db.schema.vocabulary import Split
from tests.browser.editor.stored import stored_answers
from tests.browser.editor.yard import OTHER_PLANK, PLANK, SHEET, mask_of, write_yards
from tests.browser.editor_driver import Editor
from tests.projects import add_imagery, add_person, make_project, tiles_of, vote_on_all
from tests.serving import Server


def holds(editor, *parts):
    np.testing.assert_array_equal(editor.mask(), mask_of(*parts))


def test_brush_eraser_undo_and_protection(painter):
    painter.set(size=3)
    painter.stroke([(70, 3), (95, 3)])
    line = (np.s_[2:5, 69:], 1)
    holds(painter, line)  # No data stays no data.

    painter.press("e", "[", "[")
    painter.drag([(75, 0), (75, 9)])
    painter.press("b")
    painter.drag([(77, 0), (77, 9)], button="right")
    cuts = (np.s_[:, [75, 77]], 0)
    holds(painter, line, cuts)
    painter.press("Control+z", "Control+z")
    holds(painter, line)
    painter.press("Control+y", "Control+Shift+z")
    holds(painter, line, cuts)

    painter.press("Delete", "Control+z", "q", "2")
    painter.fill_rectangle(60, 0, 74, 10)
    holds(painter, (np.s_[:10, 60:74], 2), line, cuts)


def test_polygon_lasso_fill_and_region(painter):
    painter.press("p")
    for corner in [(10, 10), (40, 10), (70, 70)]:
        painter.drag([corner])
    painter.press("Escape")
    corners = painter.to_screen([(10, 10), (30, 10), (60, 40), (30, 20), (10, 20)])
    for corner in corners[:3]:
        painter.page.mouse.click(*corner)
    painter.press("Backspace")
    painter.page.mouse.click(*corners[3])
    painter.page.mouse.dblclick(*corners[4])
    low = (np.s_[10:20, 10:30], 1)
    holds(painter, low)

    painter.press("l", "2")
    painter.drag([(29.5, 9.5), (39.5, 9.5), (39.5, 19.5), (29.5, 19.5)])
    holds(painter, low, (np.s_[10:20, 30:40], 2))

    painter.set(size=1)
    painter.stroke([(60, 30), (70, 40), (60, 50), (50, 40), (60, 30)])
    painter.press("f")
    painter.drag([(60, 40)])
    rows, columns = np.indices(painter.mask().shape)
    diamond = (abs(rows - 40) + abs(columns - 60) <= 10, 2)
    holds(painter, low, (np.s_[10:20, 30:40], 2), diamond)

    painter.press("r", "1")
    painter.drag([(35, 15)])
    painter.drag([(5, 70)])  # Empty ground is no region.
    holds(painter, (np.s_[10:20, 10:40], 1), diamond)
    painter.press("0")
    painter.drag([(12, 12)])
    holds(painter, diamond)


def test_wand_and_smart_brush_follow_colour(painter):
    painter.press("w")
    painter.drag([(20, 11)])
    holds(painter, (PLANK, 1))
    painter.page.keyboard.down("Shift")
    painter.drag([(20, 11)])
    painter.page.keyboard.up("Shift")
    holds(painter, (PLANK, 1), (OTHER_PLANK, 1))

    painter.press("Delete", ">")
    painter.drag([(20, 35)])
    holds(painter, (np.s_[29:43, 16:30], 1), (np.s_[30:42, 15:31], 1))

    painter.press("Delete", "<", "s")
    painter.set(reach=48)
    painter.drag([(25, 11), (25, 35)])
    holds(painter, (PLANK, 1))
    painter.press("Delete", "n")
    painter.drag([(25, 20), (25, 35)])
    holds(painter, (PLANK, 1), (SHEET, 1))


def test_superpixels_and_scribbles(painter):
    busy = painter.root.locator(".saying")
    painter.press("x", "]")
    expect(busy).to_be_empty()
    painter.drag([(22, 35)])
    taken = painter.mask() == 1
    assert taken[SHEET].mean() > 0.6 and taken.sum() == taken[SHEET].sum()

    painter.press("Delete", "2")
    painter.fill_rectangle(80, 20, 90, 30)
    before = (np.s_[20:30, 80:90], 2)
    painter.press("c", "1")
    painter.drag([(12, 11), (37, 12)])
    expect(busy).to_contain_text("not debris")
    stroke_alone = painter.mask()
    painter.drag(
        [(5, 7), (45, 7), (45, 17), (5, 17), (22, 35), (5, 75), (90, 72), (90, 40), (50, 55)], "right"
    )
    expect(busy).to_be_empty()
    completed = painter.mask()
    assert (completed[OTHER_PLANK] == 1).mean() > 0.8
    assert (completed[before[0]] == 2).all()
    assert (completed == 1).sum() < 2 * (mask_of((PLANK, 1), (OTHER_PLANK, 1)) == 1).sum()

    painter.press("Control+z")
    assert np.array_equal(painter.mask(), stroke_alone)
    painter.press("Control+z")
    holds(painter, before)


def test_a_prelabel_is_marked_and_accepted_or_cleared_by_one_key(tmp_path, open_page):
    project = make_project(tmp_path / "project", tiles=0, annotators=1)
    add_imagery(project, write_yards(project.folder / "imagery", 2))
    user = add_person(project, "Ana")
    vote_on_all(project, user)
    predicted = mask_of((SHEET, 2))
    with project.store.write() as session:
        model = Model(round_id=1, folder="", dataset_folder="", dataset_hash="", backbone="", verdict="")
        catalogue.add_model(session, model)
        catalogue.promote(session, model.id)
        for tile in tiles_of(project):
            session.merge(tile).split = Split.TRAIN
            store_prediction(session, tile, model.id, predicted, predicted)

    with Server(project) as server:
        editor = Editor(open_page(server, user))
        assert editor.is_idle()
        editor.root.get_by_role("button", name="2 tiles to paint").click()
        cleared = editor.wait_for_task("mask")
        assert editor.has_prelabel() and np.array_equal(editor.mask(), predicted)
        editor.press("Delete")
        assert not editor.has_prelabel()
        editor.press("Shift+Delete")
        assert editor.has_prelabel()
        editor.press("Delete", "a")  # There is none left to accept.
        editor.press("Enter")
        accepted = editor.wait_for_task("mask")
        expect(editor.root.locator("button.submit")).to_be_enabled()
        editor.press("a")
        assert editor.is_idle()

    stored = stored_answers(project, user, "mask")
    assert np.array_equal(stored[cleared][0].value, mask_of())
    assert np.array_equal(stored[accepted][0].value, predicted)
