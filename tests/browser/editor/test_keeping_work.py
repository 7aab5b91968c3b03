"""No stroke is lost, whatever happens to the page, the link or the server."""

import time

from playwright.sync_api import expect

from tests.browser.editor.steps import FIRST, LOSE_THE_NEXT_REPLY, SECOND, another_tab, block, paint, same
from tests.browser.editor.stored import stored_answers, stored_draft

FILL_STORAGE = """() => {
    for (let size = 2 ** 22, i = 0; size >= 1; i++) {
        try { localStorage.setItem(`f${i}`, "x".repeat(size)); } catch { size >>= 1; }
    }
}"""
# The editor sends once more as its page goes, and Playwright's routes let through what such a page asks.
HOLD_BACK_DRAFTS = """{
    const real = fetch;
    window.fetch = async (url, options) => {
        if (String(url).includes("api/drafts/") && localStorage.holdsDrafts) throw new TypeError("Held back");
        return real(url, options);
    };
}"""


def test_strokes_come_back_after_a_reload_a_closed_tab_and_on_another_computer(
    painter, open_editor, server, project, user
):
    tile, context = painter.wait_for_task("mask"), painter.page.context
    context.add_init_script(HOLD_BACK_DRAFTS)
    painter.page.evaluate(f"() => {{ {HOLD_BACK_DRAFTS} localStorage.holdsDrafts = true; }}")
    paint(painter, FIRST)
    painter.page.reload()
    assert painter.wait_for_task("mask") == tile
    same(painter.mask(), FIRST)
    assert stored_draft(project, user, tile) is None

    painter.press("b")
    painter.set(size=1)
    painter.page.mouse.move(*painter.to_screen([(70.5, 70.5)])[0])
    painter.page.mouse.down()
    with painter.page.expect_event("close"):
        painter.page.close(run_before_unload=True)
    reopened = another_tab(painter, server)
    assert reopened.wait_for_task("mask") == tile
    same(reopened.mask(), FIRST, ((70, 70), 1))
    assert stored_draft(project, user, tile) is None

    reopened.page.evaluate("delete localStorage.holdsDrafts")
    reopened.wait_saved()
    elsewhere = open_editor("paint")
    assert elsewhere.wait_for_task("mask") == tile
    same(elsewhere.mask(), FIRST, ((70, 70), 1))


def test_work_goes_on_while_the_server_is_down_and_arrives_when_it_is_back(painter, server, project, user):
    first = painter.wait_for_task("mask")
    painter.page.wait_for_load_state("networkidle")
    server.kill()
    try:
        # Streamlit's "Connection error" comes first; the editor sends it away, and says it more quietly.
        painter.wait_for_status("offline")
        expect(painter.page.get_by_test_id("stDialog")).to_have_count(0)
        paint(painter, FIRST)
        painter.submit()
        second = painter.wait_for_task("mask")
        paint(painter, SECOND)
        expect(painter.status).to_have_text("Offline, 2 changes kept here")
    finally:
        server.start()
    painter.wait_saved()

    [stored] = stored_answers(project, user, "mask")[first]
    same(stored.value, FIRST)
    same(stored_draft(project, user, second), SECOND)
    assert painter.wait_for_task("mask") == second


def test_a_mask_reopened_on_a_cut_link_keeps_its_new_strokes(painter, project, user):
    tile = painter.wait_for_task("mask")
    paint(painter, FIRST)
    painter.wait_saved()
    painter.page.context.set_offline(True)
    painter.submit()
    painter.press("Backspace")
    assert painter.wait_for_task("mask") == tile
    paint(painter, SECOND)
    painter.wait_for_status("offline")
    painter.page.context.set_offline(False)
    painter.wait_saved()

    [stored] = stored_answers(project, user, "mask")[tile]
    same(stored.value, FIRST)
    same(stored_draft(project, user, tile), FIRST, SECOND)


def test_a_lost_reply_makes_neither_a_conflict_nor_a_second_answer(painter, project, user):
    tile = painter.wait_for_task("mask")
    painter.page.evaluate(LOSE_THE_NEXT_REPLY, "drafts")
    paint(painter, FIRST)
    painter.page.wait_for_function("window.lostAReply")
    paint(painter, SECOND)
    painter.wait_saved()
    same(stored_draft(project, user, tile), FIRST, SECOND)

    painter.page.evaluate(LOSE_THE_NEXT_REPLY, "answers")
    painter.submit()
    painter.wait_saved()
    assert len(stored_answers(project, user, "mask")[tile]) == 1


def test_full_storage_is_said_and_the_work_still_arrives(painter, project, user):
    tile = painter.wait_for_task("mask")
    painter.page.evaluate(FILL_STORAGE)
    block(painter.page, "answers")
    paint(painter, FIRST)
    painter.submit()
    expect(painter.notices).to_contain_text("storage is full")
    with painter.page.expect_event("dialog") as leaving:
        painter.page.close(run_before_unload=True)
    leaving.value.dismiss()

    painter.page.unroute_all()
    painter.wait_saved()
    same(stored_answers(project, user, "mask")[tile][0].value, FIRST)


def test_a_busy_or_full_server_is_waited_for_and_says_why(painter, project, user):
    asked_at, replies = (
        [],
        [
            {"status": 429, "headers": {"Retry-After": "1"}},
            {"status": 503, "json": {"error": "unavailable", "message": "The disk is full."}},
        ],
    )

    def refuse(route):
        asked_at.append(time.monotonic())
        route.fulfill(**replies[min(len(asked_at), 2) - 1])

    tile = painter.wait_for_task("mask")
    paint(painter, FIRST)
    painter.page.route("**/api/answers", refuse)
    painter.submit()
    expect(painter.notices).to_contain_text("The disk is full.")
    assert asked_at[1] - asked_at[0] >= 1
    painter.page.unroute_all()
    painter.wait_saved()
    [stored] = stored_answers(project, user, "mask")[tile]
    same(stored.value, FIRST)


def test_a_refused_mask_is_explained_and_kept_and_holds_up_nothing(painter, project, user):
    def cut_short(route):
        body = route.request.post_data_json
        del body["answers"][0]["runs"][-2:]
        route.continue_(post_data=body)

    tile = painter.wait_for_task("mask")
    paint(painter, FIRST)
    painter.page.route("**/api/answers", cut_short, times=1)
    painter.submit()
    expect(painter.notices).to_contain_text("but its tile is 96 x 80")
    following = painter.wait_for_task("mask")
    painter.submit()
    painter.wait_for_status("blocked")
    assert list(stored_answers(project, user, "mask")) == [following]

    painter.root.get_by_role("button", name="Reopen").click()
    expect(painter.screen).to_have_attribute("data-tile", str(tile))
    same(painter.mask(), FIRST)
    painter.submit()
    painter.wait_saved()
    same(stored_answers(project, user, "mask")[tile][0].value, FIRST)
