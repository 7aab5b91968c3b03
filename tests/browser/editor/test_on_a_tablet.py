"""The editor by touch alone, 768 px wide."""

import numpy as np
from playwright.sync_api import expect

from tests.browser.editor.steps import cell, newest_mask, page_of, same, votes_of
from tests.browser.tablet import TABLET, assert_fits_fingers, double_tap
from tests.projects import tile_now


def test_every_screen_works_by_touch(open_editor, project, user):
    editor = open_editor(**TABLET)

    def tap(name, within=editor.root):
        within.get_by_role("button", name=name, exact=True).tap()

    skipped = editor.wait_for_task("vote")
    assert_fits_fingers(editor.root)
    editor.look()
    double_tap(editor.root.get_by_role("button", name="Skip"))

    tap("Contact sheet")
    page = page_of(editor)
    tap("Enlarge", cell(editor, page[6]))
    expect(editor.root.locator(".panel .chip")).to_have_text(tile_now(project, page[6]).name)
    assert editor.canvas.bounding_box()["height"] > 1.8 * cell(editor, page[6]).bounding_box()["height"]
    assert_fits_fingers(editor.root)
    cell(editor, page[1]).tap()
    tap("Send page")

    editor.root.locator('[data-tab="paint"]').tap()
    tile = editor.wait_for_task("mask")
    for tool in editor.root.locator("[data-tool]").all():
        tool.tap()
        assert_fits_fingers(editor.root)
    tap("Polygon")
    for corner in editor.to_screen([(40, 30), (70, 30), (70, 60), (40, 60), (10, 50)]):
        editor.page.touchscreen.tap(*corner)
    tap("Undo")
    tap("Finish")
    tap("Submit mask")

    tap("My work")
    expect(editor.root.locator('.card[data-kind="skip"]')).to_have_attribute("data-tile", str(skipped))
    assert_fits_fingers(editor.root)
    assert votes_of(project, user) == {each: [each == page[1]] for each in page}
    same(newest_mask(project, user, tile), (np.s_[30:60, 40:70], 1))
