"""The editor's looks and a lead's corrections, on georeferenced tiles, under a path prefix behind a proxy."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from db.schema.vocabulary import Role, TileState
from debrislab.labeling import guidelines
from tests.browser.chromium import give_sign_in
from tests.browser.desk_driver import Desk
from tests.browser.editor.proxy import prefix_proxy
from tests.browser.editor_driver import Editor
from tests.projects import (
    add_person,
    add_scene,
    add_team,
    box,
    claim,
    make_project,
    paint,
    tile_now,
    vote_on_all,
)
from tests.serving import Server

SIDE = 100
PREFIX = "/storm/team/"


@pytest.fixture(scope="module")
def proxy():
    with prefix_proxy(PREFIX) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("scene") / "project", tiles=0, annotators=2)
    add_scene(project, columns=4, rows=3, meters_per_pixel=50 / SIDE)
    vote_on_all(project, add_person(project, "Sees debris everywhere"))
    return project


@pytest.fixture(scope="module")
def server(project, proxy):
    with Server(
        project, prefix=PREFIX[:-1], public_url=f"http://localhost:{proxy.server_address[1]}{PREFIX}"
    ) as server:
        proxy.upstream_port = server.port
        yield server


@pytest.fixture(scope="module")
def painters(project):
    return add_team(project, 2)


def paint_a_tile(project, painters, masks):
    for person, mask in zip(painters, masks, strict=True):
        [tile] = claim(project, person, "mask")
        paint(project, person, tile, mask)
    return tile


def colours_at(editor, *points):
    places = editor.to_screen(points)
    shot = Image.open(io.BytesIO(editor.page.screenshot())).convert("RGB")
    return np.array([shot.getpixel((int(x), int(y))) for x, y in places])


def test_tiles_neighbours_and_tools_load_through_the_proxy(painter, project, proxy):
    tile = tile_now(project, painter.wait_for_task("mask"))
    painter.press("x")
    expect(painter.root.locator(".saying")).to_be_empty()
    painter.press("b")
    expect(painter.root.locator(".scale-bar")).to_have_text("5 m")
    scale = painter.read("screen.painter.view.viewport.scale")
    assert painter.root.locator(".scale-bar").bounding_box()["width"] == pytest.approx(10 * scale, abs=0.1)

    assert np.array_equal(colours_at(painter, (70.5, 80.5))[0], project.picture(tile).pixels[80, 70])
    side = painter.read("screen.focused.neighbours.find(({dy}) => dy === 0).dx")
    beyond = (50 + 60 * side, 80.5)
    painter.page.wait_for_load_state("networkidle")
    dimmed = colours_at(painter, beyond)
    painter.press("m")
    ground = colours_at(painter, beyond)
    assert (dimmed != ground).any() and dimmed.max() < 0.5 * 255
    assert not proxy.strays


def test_the_mask_can_be_hidden_outlined_and_peeked_under(painter):
    inside, edge = (70.5, 80.5), (60.07, 80.5)
    bare = colours_at(painter, inside, edge)
    painter.fill_rectangle(60, 60, 90, 90)
    filled = colours_at(painter, inside, edge)
    assert (filled != bare).any(axis=1).all()

    painter.page.keyboard.down("v")
    assert np.array_equal(colours_at(painter, inside, edge), bare)
    painter.page.keyboard.up("v")
    assert np.array_equal(colours_at(painter, inside, edge), filled)
    painter.press("t")
    assert np.array_equal(colours_at(painter, inside)[0], bare[0])
    assert [255, 221, 0] in colours_at(painter, edge, (60.2, 80.5)).tolist()
    painter.press("o")
    assert np.array_equal(colours_at(painter, inside, edge), bare)

    painter.press("Shift+ArrowDown", "Shift+ArrowDown")
    assert colours_at(painter, inside)[0] == pytest.approx(0.8 * bare[0], abs=2)
    painter.press("i")
    assert np.array_equal(colours_at(painter, inside)[0], bare[0])


@pytest.mark.parametrize(("theme", "height"), [("light", 768), ("dark", 640)])
def test_every_screen_fits_a_laptop(open_editor, theme, height):
    """A browser's own bars leave about 640 of 768 px."""
    editor = open_editor(color_scheme=theme, viewport={"width": 1366, "height": height})
    overflows = "(part) => part.scrollHeight > part.clientHeight || part.scrollWidth > part.clientWidth"
    editor.set(tool="smart")  # It has the most options.
    for screen in ("classify", "sheet", "paint"):
        editor.switch_to(screen)
        assert not editor.is_idle()
        assert not editor.page.get_by_test_id("stMain").evaluate(overflows)
        assert not editor.root.locator(".panel").evaluate(overflows)
        assert not any(part.evaluate(overflows) for part in editor.root.locator(".scrolling").all())
    ink = editor.root.evaluate("root => getComputedStyle(root).color.match(/\\d+/g).map(Number)")
    assert (min(ink) > 200) == (theme == "dark")

    editor.press("?")
    sheet = editor.root.get_by_role("dialog", name="Keys")
    expect(sheet).to_contain_text("Scribble to mask")
    assert not sheet.locator(".content").evaluate(overflows)
    keys = editor.read(
        "[...Object.values(screen.commands).flat(), ...shell.navigation].flatMap(({keys}) => keys)"
    )
    assert len(keys) == len(set(keys))


def test_guidelines_are_a_key_away_and_stay_text(open_editor, project, painters):
    example = paint_a_tile(project, painters, [box(side=40, size=SIDE)] * 2)
    guidelines.add_example(project, example, "<i>A wrack line</i>")
    guidelines.set_guideline_text(project, "Leave out <img src=x> **trees**.\n\nBoats count.")
    editor = open_editor()
    tile = editor.wait_for_task("vote")
    editor.press("g")
    dialog = editor.root.get_by_role("dialog", name="Guidelines")
    expect(dialog.locator(".prose p")).to_have_text(["Leave out <img src=x> **trees**.", "Boats count."])
    expect(dialog.locator("figcaption")).to_have_text("<i>A wrack line</i>")
    editor.press("y", "g")  # No vote is cast from behind the dialog.
    expect(dialog).to_have_count(0)
    assert editor.wait_for_task("vote") == tile


def test_a_leads_correction_survives_a_reload_and_a_cut_link(open_page, server, project, painters):
    tile = paint_a_tile(project, painters, [box(60, 60, 20, size=SIDE), box(side=0, size=SIDE)])
    lead = add_person(project, "Corrects", Role.LEAD)
    editor = Editor(open_page())
    give_sign_in(editor.page.context, server, lead)

    def start_correcting():
        editor.page.goto(f"{server.url}review?people={painters[0].id}")
        desk = Desk(editor.page)
        editor.root.locator(f'[data-item="{tile}"] button').click()
        desk.expect_tile(tile)
        desk.press("p")
        assert editor.wait_for_task("correction") == tile

    start_correcting()
    expected = editor.mask()
    assert (expected == 1).sum() == 400
    editor.choose_class(2)
    editor.fill_rectangle(50, 70, 70, 90)
    expected[70:90, 50:70] = 2
    start_correcting()
    assert np.array_equal(editor.mask(), expected)

    editor.page.route("**/api/answers", lambda route: route.abort())
    editor.submit()
    editor.wait_for_status("offline")
    assert tile_now(project, tile).state is TileState.HELD
    editor.page.unroute_all()
    expect(editor.root.get_by_text("Painted the final mask.")).to_be_visible()
    assert np.array_equal(guidelines.finished_mask(project, tile), expected)
