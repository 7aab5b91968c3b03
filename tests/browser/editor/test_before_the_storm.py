"""The before view, on flights of two pixel sizes whose colours say which ground and moment is on screen."""

import datetime

import numpy as np
import pytest
from playwright.sync_api import expect

from db.schema.vocabulary import Role
from db.tiles import flights
from tests.browser.desk_driver import Desk
from tests.browser.editor.steps import cell, page_of, votes_of
from tests.browser.editor_driver import Editor
from tests.browser.tablet import TABLET
from tests.imagery.rasters import north_up, write_raster
from tests.projects import add_imagery, add_person, answer_tile, box, make_project, tiles_of
from tests.serving import Server

STORM, BEFORE = 200, 60
"""In the red band. Green rises eastwards and blue southwards, by 4 a metre from each cell's corner."""
COLOUR_AT = """async (canvas, [x, y]) => {
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    const {left, top} = canvas.getBoundingClientRect();
    return [...canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data.slice(0, 3)];
}"""


def write_flight(path, red, meters, columns, rows):
    side = round(50 / meters)
    south, east = (np.mgrid[: rows * side, : columns * side] % side + 0.5) * meters * 4 + 20
    return write_raster(path, np.array([east * 0 + red, east, south], np.uint8), north_up(meters))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Of its 12 tiles, the western 9 have a picture from before."""
    folder = tmp_path_factory.mktemp("before")
    project = make_project(folder / "project", tiles=0, annotators=15)
    add_imagery(project, write_flight(folder / "storm.tif", STORM, 0.5, 4, 3))
    add_imagery(project, write_flight(folder / "old.tif", BEFORE, 1.25, 3, 3), before=True)
    with project.store.write() as session:
        flights.list_flights(session)[0].date = datetime.date(2010, 8, 1)
    voter = add_person(project, "Sees debris everywhere")
    for tile in tiles_of(project):
        answer_tile(project, tile.id, {voter: True})
    return project


@pytest.fixture(scope="module")
def server(project):
    with Server(project) as server:
        yield server


def skip_to(editor, stage, has_before=True):
    while editor.wait_for_task(stage) and editor.read("Boolean(screen.focused.before)") != has_before:
        editor.answer("k")
    editor.look()
    return editor.wait_for_task(stage)


def colour_at(editor, point):
    return editor.canvas.locator("canvas").first.evaluate(COLOUR_AT, point)


def label(editor):
    return editor.canvas.locator(".before-label")


def test_it_shows_the_same_ground_offline_and_takes_no_vote(open_editor, project, user):
    editor = open_editor()
    tile, keyboard = skip_to(editor, "vote"), editor.page.keyboard
    editor.press("+", "+", "ArrowLeft")
    (point,) = editor.to_screen([(40.5, 61.5)])
    storm = colour_at(editor, point)
    expect(label(editor)).to_have_text("Before the storm: 1 Aug 2010")
    expect(label(editor)).to_be_hidden()

    editor.page.context.set_offline(True)
    keyboard.down("\\")
    before = colour_at(editor, point)
    editor.page.context.set_offline(False)
    assert (storm[0], before[0]) == (STORM, BEFORE) and np.allclose(storm[1:], before[1:], atol=4)
    expect(label(editor)).to_be_visible()
    editor.press("y", "n", "k", "u", "Backspace", "Shift+P")
    editor.choose("No debris")
    editor.root.get_by_role("button", name="Skip").hover()
    editor.page.mouse.down()
    keyboard.up("\\")
    editor.page.mouse.up()
    assert colour_at(editor, point) == storm and editor.wait_for_task("vote") == tile

    editor.vote(True)
    editor.wait_saved()
    assert votes_of(project, user) == {tile: [True]}


def test_it_says_where_there_is_none_and_ends_with_the_window_s_focus(open_editor):
    editor = open_editor()
    skip_to(editor, "vote", has_before=False)
    editor.page.keyboard.down("Shift")
    editor.page.keyboard.down("B")
    expect(label(editor).filter(visible=True)).to_have_text("No picture from before the storm here")
    assert colour_at(editor, editor.to_screen([(50, 50)])[0])[0] == STORM
    editor.page.evaluate("dispatchEvent(new Event('blur'))")
    expect(label(editor)).to_be_hidden()


def test_nothing_is_painted_meanwhile_and_a_stroke_under_way_is_kept(painter):
    skip_to(painter, "mask")
    mouse, (start, end) = painter.page.mouse, painter.to_screen([(20, 20), (80, 80)])
    mouse.move(*start)
    mouse.down()
    painter.page.keyboard.down("\\")
    begun = painter.mask()
    mouse.move(*end)
    mouse.up()
    painter.drag([(70, 20), (75, 25)])
    painter.drag([(20, 20), (21, 21)], button="right")
    painter.press("Delete", "Control+z", "Enter")
    assert colour_at(painter, painter.to_screen([(50, 50)])[0])[0] == BEFORE
    assert begun[20, 20] and np.array_equal(painter.mask(), begun)
    painter.page.keyboard.up("\\")
    painter.drag([(70, 20), (75, 25)])
    assert painter.mask()[20, 70]


def test_a_finger_turns_the_whole_sheet_while_another_marks_nothing(open_editor):
    editor = open_editor("sheet", **TABLET)
    first, touch = page_of(editor)[0], editor.page.context.new_cdp_session(editor.page)

    def finger(number, target):
        at = target.bounding_box()
        return {"id": number, "x": at["x"] + at["width"] / 2, "y": at["y"] + at["height"] / 2}

    holding, tapping = finger(0, editor.root.locator("button.before")), finger(1, cell(editor, first))
    for kind, points in (("Start", [holding]), ("Start", [holding, tapping]), ("End", [tapping])):
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    expect(editor.root.locator(".grid .earlier:visible")).to_have_count(9)
    expect(editor.root.locator(".grid .lacking:visible")).to_have_count(3)
    editor.press(" ", "Enter")
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(editor.root.locator(".grid .earlier:visible")).to_have_count(0)
    assert not editor.root.locator('.card[aria-pressed="true"]').count() and page_of(editor)[0] == first


def test_every_pane_of_the_desk_turns_and_nothing_is_decided(open_page, server, project):
    tile = min(tiles_of(project), key=lambda tile: tile.cell_column)
    painters = [add_person(project, f"Painter {number}") for number in range(15)]
    answer_tile(project, tile.id, {one: box(one.id % 2 * 50, side=40, size=100) for one in painters})
    page = open_page(server, add_person(project, "Reviewer", Role.LEAD), "review")
    desk = Desk(page)
    desk.expect_tile(tile.id)
    storm = desk.pane_pixels(0)

    desk.root.locator("button.before").hover()
    page.mouse.down()
    expect(desk.root.locator(".before-label:visible:not(.lacking)")).to_have_count(len(storm))
    assert not set(desk.pane_pixels(0)) & set(storm)
    desk.press("a", "x", "m")
    page.mouse.up()
    assert desk.pane_pixels(0) == storm and desk.listed() == [tile.id]
    assert not Editor(page).toast.is_visible()


def test_an_undated_picture_is_named_only_by_a_flight_s_own_name(open_editor):
    editor = open_editor()
    editor.wait_for_task("vote")
    said = editor.root.evaluate(
        """async ({load}, flights) => {
            const {BeforePicture} = await load("view/before_picture");
            const images = {load: async () => ({})};
            return Promise.all(flights.map((flight) => new Promise((resolve) => {
                const picture = new BeforePicture(
                    images, {before: {flight, date: null}}, () => resolve(picture.label.textContent));
            })));
        }""",
        [flights.BEFORE, "NAIP"],
    )
    assert said == ["Before the storm: undated", "Before the storm: NAIP, undated"]
