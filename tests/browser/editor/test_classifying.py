"""Voting by key and by contact sheet, and mending a slip."""

import numpy as np
from playwright.sync_api import expect

from db.queue.claims import ensure_assignment
from db.schema.vocabulary import Stage
from db.tiles.records import get_tile
from tests.browser.editor.steps import page_of, votes_of
from tests.browser.editor.stored import stored_answers, stored_flags
from tests.browser.editor.yard import mask_of


def test_keys_vote_go_back_skip_and_flag(open_editor, project, user):
    editor = open_editor()
    tiles = []
    for key in "ynk":
        tiles.append(editor.wait_for_task("vote"))
        editor.answer(key)
    editor.wait_for_task("vote")
    editor.press("Backspace")
    assert editor.wait_for_task("vote") == tiles[2]
    editor.press("Backspace")
    assert editor.wait_for_task("vote") == tiles[1]
    expect(editor.root.get_by_text("You said: no debris")).to_be_visible()
    editor.vote(True)

    assert editor.wait_for_task("vote") == tiles[2]
    editor.answer("u")
    editor.press("2", "Tab", "Tab")
    note = "very <b>blurry</b>, rocks? 1 or 2"  # Full of the editor's keys and Streamlit's.
    editor.page.keyboard.type(note)
    editor.press("Enter")
    editor.wait_saved()

    assert editor.wait_for_task("vote") not in tiles
    assert votes_of(project, user) == {tiles[0]: [True], tiles[1]: [False, True]}
    assert stored_flags(project, user) == [(tiles[2], "blur", note)]
    expect(editor.root.locator(".progress")).to_have_text("Round 1: 2 votes and 0 masks by you")


def test_a_held_key_votes_once(open_editor, project, user):
    editor = open_editor()
    tile = editor.wait_for_task("vote")
    editor.look()
    editor.page.keyboard.down("n")
    editor.look()
    editor.page.keyboard.down("n")
    editor.page.keyboard.up("n")
    editor.wait_saved()
    assert votes_of(project, user) == {tile: [False]}


def test_the_contact_sheet_sends_its_page_and_keeps_marks_over_a_reload(open_editor, project, user):
    editor = open_editor("sheet")
    cards = editor.root.locator(".grid .card")

    page = page_of(editor)
    assert len(page) == 12
    editor.press("ArrowDown", "ArrowRight", "Space")
    cards.nth(2).click()
    editor.page.reload()
    assert set(page_of(editor)) == set(page)
    expect(editor.root.locator('.card[aria-pressed="true"]')).to_have_count(2)

    editor.root.locator(f'.card[data-tile="{page[7]}"]').hover()
    editor.answer("k")
    expect(cards).to_have_count(11)
    editor.root.get_by_role("button", name="Send page").click()
    editor.wait_saved()
    sent = {tile: [tile in (page[2], page[5])] for tile in page if tile != page[7]}
    assert votes_of(project, user) == sent
    assert not set(page_of(editor)) & set(page)

    editor.press("Backspace")
    [filler] = set(page_of(editor)) - set(sent)
    editor.root.locator(f'.card[data-tile="{page[2]}"]').click()
    editor.press("Enter")
    editor.wait_saved()
    assert votes_of(project, user) == {**sent, page[2]: [True, False], filler: [False]}


def test_own_work_can_be_reopened(open_editor, project, user):
    editor = open_editor()
    voted = editor.wait_for_task("vote")
    editor.vote(False)
    editor.switch_to("paint")
    painted = editor.wait_for_task("mask")
    editor.fill_rectangle(0, 0, 10, 10)
    editor.submit()

    editor.press("Shift+W")
    editor.root.locator(f'.card[data-stage="mask"][data-tile="{painted}"]').click()
    assert editor.wait_for_task("mask") == painted
    editor.fill_rectangle(10, 0, 20, 10)
    editor.submit()
    editor.switch_to("work")
    editor.root.locator(f'.card[data-stage="vote"][data-tile="{voted}"]').click()
    assert editor.wait_for_task("vote") == voted
    editor.vote(True)
    editor.wait_saved()

    assert votes_of(project, user) == {voted: [False, True]}
    _, revised = stored_answers(project, user, "mask")[painted]
    assert np.array_equal(revised.value, mask_of((np.s_[:10, :20], 1)))


def test_a_tile_whose_image_does_not_load_is_passed_over_and_named(open_editor):
    editor = open_editor()
    broken = editor.wait_for_task("vote")
    editor.page.route(f"**/api/tiles/{broken}/image*", lambda route: route.fulfill(status=404))
    editor.page.reload()
    expect(editor.notices).to_contain_text("does not load")
    assert editor.wait_for_task("vote") != broken


def test_a_tile_opened_for_painting_is_no_longer_put_to_the_vote(open_editor, project, user):
    editor = open_editor()
    tile = editor.wait_for_task("vote")
    with project.store.write() as session:
        ensure_assignment(session, get_tile(session, tile), Stage.MASK, user.id)
    editor.read(f"shell.reopen('mask', {tile})")
    assert editor.wait_for_task("mask") == tile
    editor.switch_to("classify")
    assert editor.wait_for_task("vote") != tile
