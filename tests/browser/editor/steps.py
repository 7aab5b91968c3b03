"""Small steps that many of these tests take."""

import numpy as np

from tests.browser.editor.stored import stored_answers
from tests.browser.editor.yard import mask_of
from tests.browser.editor_driver import Editor

FIRST, SECOND, THIRD = (np.s_[10:30, 10:30], 1), (np.s_[40:60, 40:60], 1), (np.s_[62:78, 10:30], 1)
LOSE_THE_NEXT_REPLY = """(route) => {
    const real = fetch;
    window.fetch = async (url, options) => {
        const response = await real(url, options);
        if (!url.includes(route)) return response;
        window.fetch = real;
        window.lostAReply = true;
        throw new TypeError("Failed to fetch");
    };
}"""


def paint(editor, part):
    rows, columns = part[0]
    editor.fill_rectangle(columns.start, rows.start, columns.stop, rows.stop)


def same(mask, *parts):
    np.testing.assert_array_equal(mask, mask_of(*parts))


def block(target, route):
    """Makes one of the server's routes unreachable for a page or a whole browser."""
    target.route(f"**/api/{route}", lambda request: request.abort())


def another_tab(editor, server):
    page = editor.page.context.new_page()
    page.goto(f"{server.url}label")
    return Editor(page)


def votes_of(project, user):
    stored = stored_answers(project, user, "vote")
    return {tile: [answer.value for answer in answers] for tile, answers in stored.items()}


def newest_mask(project, user, tile):
    return stored_answers(project, user, "mask")[tile][-1].value


def page_of(editor):
    """The tiles on the contact sheet."""
    assert not editor.is_idle()
    return [int(tile) for tile in editor.screen.get_attribute("data-tile").split()]


def cell(editor, tile):
    return editor.root.locator(".cell", has=editor.page.locator(f'[data-tile="{tile}"]'))


def double_click(locator, gap_ms=150):
    """With a person's pause, in which the screen has time to change."""
    locator.hover()
    mouse = locator.page.mouse
    for count in (1, 2):
        mouse.down(click_count=count)
        mouse.up(click_count=count)
        locator.page.wait_for_timeout(gap_ms if count == 1 else 0)
