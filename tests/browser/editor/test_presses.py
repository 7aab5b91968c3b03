"""A press acts on what the person saw, and what was set aside can be had back."""

import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.browser.editor.steps import (
    FIRST,
    SECOND,
    cell,
    double_click,
    newest_mask,
    page_of,
    paint,
    same,
    votes_of,
)
from tests.browser.editor.stored import stored_answers, stored_flags
from tests.projects import tile_now

TWICE = """(key) => new Promise((done) => {
    const press = () => dispatchEvent(new KeyboardEvent("keydown", {key}));
    press();
    setTimeout(() => done(press()), 100);
})"""


def button(editor, name):
    return editor.root.get_by_role("button", name=name, exact=True)


def listed(editor):
    """What My work says of each tile."""
    editor.switch_to("work")
    expect(editor.screen).to_have_attribute("data-state", "ready")
    cards = editor.root.locator(".cards .card")
    return dict(
        cards.evaluate_all("cards => cards.map((card) => [Number(card.dataset.tile), card.textContent])")
    )


def test_a_double_click_or_a_bouncing_key_answers_one_tile(open_editor):
    editor, tiles = open_editor(), []
    for name, key in (("Debris", None), ("Skip", None), (None, "n"), (None, "k")):
        editor.look()
        tiles.append(editor.wait_for_task("vote"))
        double_click(button(editor, name)) if name else editor.page.evaluate(TWICE, key)
    editor.look()
    double_click(button(editor, "Back"))
    editor.look()
    assert editor.wait_for_task("vote") == tiles[-1]
    assert listed(editor) == dict(zip(tiles, ["Debris", "Skipped", "No debris", "Skipped"], strict=True))


def test_the_second_half_of_a_double_press_lands_on_nothing_that_the_first_uncovered(painter, project, user):
    flagged = painter.wait_for_task("mask")
    painter.look()
    double_click(button(painter, "Flag"))
    expect(painter.root.get_by_role("dialog")).to_be_visible()
    double_click(button(painter, "Flag tile"))
    second = painter.wait_for_task("mask")
    same(painter.mask())

    painter.answer("u")
    painter.press("Enter", "Enter")
    assert listed(painter) == {flagged: "Flagged", second: "Flagged"}
    double_click(painter.root.locator(f'.card[data-tile="{flagged}"]'))
    painter.expect_tile(flagged)
    same(painter.mask())
    assert not stored_answers(project, user, "mask")


def test_skip_and_flag_on_the_sheet_are_on_their_tile(open_editor, project, user):
    editor = open_editor("sheet")
    page = page_of(editor)
    assert not editor.root.locator(".panel").get_by_role("button", name="Skip").count()
    for tile, name in ((page[0], "Skip"), (page[5], "Flag")):
        editor.look()
        cell(editor, tile).hover()
        double_click(cell(editor, tile).get_by_role("button", name=name))
    editor.choose("Flag tile")
    editor.look()
    double_click(cell(editor, page[1]))

    cell(editor, page[2]).hover()
    cell(editor, page[2]).get_by_role("button", name="Enlarge").click()
    cell(editor, page[3]).hover()
    expect(editor.root.locator(".panel .chip")).to_have_text(tile_now(project, page[2]).name)
    editor.press("Enter")
    others = dict.fromkeys(page, "No debris")
    assert listed(editor) == {**others, page[0]: "Skipped", page[5]: "Flagged", page[1]: "Debris"}


def test_a_flag_is_taken_back_by_its_button_or_by_an_answer(open_editor, project, user):
    editor, tiles = open_editor(), []
    for _ in range(2):
        tiles.append(editor.wait_for_task("vote"))
        editor.answer("u")
        editor.press("Enter")
    editor.wait_saved()
    assert [tile for tile, *_ in stored_flags(project, user)] == tiles
    editor.press("Backspace")
    expect(editor.notices).to_contain_text("You flagged")
    editor.vote(False)

    editor.switch_to("work")
    editor.choose("Flagged")
    editor.root.locator(".cards .card").click()
    editor.choose("Take the flag back")
    expect(editor.notices).to_have_count(0)
    editor.wait_saved()
    assert not stored_flags(project, user)
    assert votes_of(project, user) == {tiles[1]: [False]}


def test_skipped_strokes_are_announced_and_kept_and_thumbnails_show_masks(painter, project, user):
    submitted = painter.wait_for_task("mask")
    paint(painter, FIRST)
    painter.submit()
    skipped = painter.wait_for_task("mask")
    paint(painter, SECOND)
    painter.press("k")
    expect(painter.toast).to_contain_text("kept under My work")
    assert listed(painter) == {submitted: "Mask", skipped: "Skipped, with strokes"}

    for tile, is_yellow in ((submitted, [True, False]), (skipped, [False, True])):
        picture = painter.root.locator(f'.card[data-tile="{tile}"] img')
        expect(picture).to_have_js_property("naturalWidth", 256)
        shot = np.asarray(Image.open(io.BytesIO(picture.screenshot())))
        red = [shot[(y + 8) * len(shot) // 96, x * len(shot) // 96, 0] for x, y in ((20, 22), (50, 50))]
        assert [level > 140 for level in red] == is_yellow

    painter.page.reload()
    painter.reopen("mask", skipped)
    painter.submit()
    assert listed(painter) == {submitted: "Mask", skipped: "Mask"}
    same(newest_mask(project, user, skipped), SECOND)
