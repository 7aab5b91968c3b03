"""What is stored is what was painted, by any pointer and at any zoom."""

import io

import numpy as np
import pytest
from PIL import Image

from consensus.runs import to_runs
from tests.browser.editor.stored import stored_answers
from tests.browser.editor.yard import HEIGHT, WIDTH, mask_of
from tests.projects import claim


def test_a_thin_diagonal_stores_only_its_class(painter, project, user):
    tile = painter.wait_for_task("mask")
    painter.set(size=1)
    painter.choose_class(2)
    painter.stroke([(10, 10), (70, 70)])
    painter.submit()
    painter.wait_saved()

    [stored] = stored_answers(project, user, "mask")[tile]
    assert np.array_equal(stored.value, mask_of(((range(10, 71), range(10, 71)), 2)))
    assert stored.seconds > 0


@pytest.mark.parametrize("ratio", [1, 1.25, 2])
def test_the_pixel_seen_under_the_pointer_is_painted_after_zoom_pan_and_resize(
    open_editor, project, user, ratio
):
    editor = open_editor("paint", device_scale_factor=ratio)
    page, tile = editor.page, editor.wait_for_task("mask")
    fitted = editor.read("screen.painter.view.viewport.scale")
    page.mouse.move(*editor.to_screen([(25, 35)])[0])
    page.mouse.wheel(0, -400 * ratio)
    editor.wait_until(f"screen.painter.view.viewport.scale > {2 * fitted}")
    page.keyboard.down("Space")
    editor.drag([(25, 35), (28, 37)])
    page.keyboard.up("Space")
    page.set_viewport_size({"width": 1201, "height": 703})
    editor.wait_until("shell.root.getBoundingClientRect().bottom < 703")

    # The red sheet's first pixel is found on a screenshot, so the editor's own geometry plays no part.
    editor.set(size=1, neighbours=False)
    editor.to_screen([])
    shot = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB")).astype(int)
    top, left = np.argwhere((abs(shot - (180, 60, 50)) <= 3).all(axis=2)).min(axis=0)
    page.mouse.click((left + 1.5) / ratio, (top + 1.5) / ratio)
    page.mouse.click((left - 1.5) / ratio, (top - 1.5) / ratio)
    editor.submit()
    editor.wait_saved()

    [stored] = stored_answers(project, user, "mask")[tile]
    assert np.array_equal(stored.value, mask_of(((30, 16), 1), ((29, 15), 1)))


def test_a_one_pixel_checkerboard_is_sharp_at_eight_times(open_editor, server, project, user):
    board = mask_of((np.indices((HEIGHT, WIDTH)).sum(axis=0) % 2 == 0, 1))
    [tile] = claim(project, user, "mask")
    draft = {"stage": "mask", "runs": to_runs(board), "version": 0}
    server.client(user).put(f"api/drafts/{tile}", json=draft).raise_for_status()
    editor = open_editor("paint")
    editor.set(opacity=1)
    editor.read("screen.painter.view.move((viewport) => viewport.zoom(8 / viewport.scale))")

    [(x, y)] = editor.to_screen([(40, 30)])
    clip = {"x": round(x), "y": round(y), "width": 128, "height": 128}
    shot = np.asarray(Image.open(io.BytesIO(editor.page.screenshot(clip=clip))).convert("RGB"))
    cells = shot.reshape(16, 8, 16, 8, 3)
    assert (cells == cells[:, :1, :, :1]).all()  # The image's cells too.
    assert np.array_equal((cells[:, 0, :, 0] == (255, 221, 0)).all(axis=2), board[30:46, 40:56] == 1)


def test_a_stroke_submitted_at_once_and_twice_is_stored_once(painter, project, user):
    tile = painter.wait_for_task("mask")
    painter.set(size=1)
    start, end = painter.to_screen([(10.5, 20.5), (30.5, 20.5)])
    painter.page.mouse.move(*start)
    painter.page.mouse.down()
    painter.page.mouse.move(*end)
    # With the button still down, and the second press as soon as the next tile is up.
    painter.root.evaluate(
        """async ({shell: {screen}}) => {
            const enter = () => dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}));
            enter();
            while (!screen.tasks.length) await new Promise(requestAnimationFrame);
            enter();
        }"""
    )
    painter.page.mouse.move(*start)
    painter.page.mouse.up()
    painter.wait_saved()

    [(stored_tile, [stored])] = stored_answers(project, user, "mask").items()
    assert stored_tile == tile
    assert np.array_equal(stored.value, mask_of((np.s_[20, 10:31], 1)))
    assert np.array_equal(painter.mask(), mask_of())


def test_undo_on_the_next_tile_touches_neither(painter, project, user):
    first = painter.wait_for_task("mask")
    painter.fill_rectangle(5, 6, 20, 30)
    painter.submit()
    assert painter.wait_for_task("mask") != first
    painter.press("Control+z", "Control+z", "Control+Shift+z")
    painter.wait_saved()

    assert np.array_equal(painter.mask(), mask_of())
    [stored] = stored_answers(project, user, "mask")[first]
    assert np.array_equal(stored.value, mask_of((np.s_[6:30, 5:20], 1)))


def test_pen_and_touch_paint_without_scrolling_and_two_fingers_zoom(open_editor):
    editor = open_editor("paint", has_touch=True, viewport={"width": 1100, "height": 420})
    editor.set(size=1)
    page = editor.page
    device = page.context.new_cdp_session(page)
    main = page.get_by_test_id("stMain")
    assert main.evaluate("main => main.scrollHeight > main.clientHeight")

    def touch(kind, *points):
        fingers = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(points)]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    def pen(kind, point):
        held = {"button": "left", "buttons": int(kind != "mouseReleased"), "pointerType": "pen"}
        device.send("Input.dispatchMouseEvent", {"type": kind, "x": point[0], "y": point[1], **held})

    finger_path = editor.to_screen([(30.5, y + 0.5) for y in (20, 30, 40)])
    pen_path = editor.to_screen([(50.5, y + 0.5) for y in (40, 30, 20)])
    scrolled = main.evaluate("main => main.scrollTop")
    for kind, point in zip(("touchStart", "touchMove", "touchMove"), finger_path, strict=True):
        touch(kind, point)
    touch("touchEnd")
    for kind, point in zip(("mousePressed", "mouseMoved", "mouseMoved"), pen_path, strict=True):
        pen(kind, point)
    pen("mouseReleased", pen_path[-1])
    painted = mask_of((np.s_[20:41, 30], 1), (np.s_[20:41, 50], 1))
    editor.wait_until("screen.painter.painting.history.depth === 2")
    assert np.array_equal(editor.mask(), painted)
    assert main.evaluate("main => main.scrollTop") == scrolled

    scale = editor.read("screen.painter.view.viewport.scale")
    touch("touchStart", (380, 200), (440, 200))
    touch("touchMove", (350, 200), (470, 200))
    touch("touchEnd")
    editor.wait_until(f"screen.painter.view.viewport.scale > {1.9 * scale}")
    assert np.array_equal(editor.mask(), painted)
