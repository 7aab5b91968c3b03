"""Each way to settle a tile, by key or click."""

import uuid

import numpy as np
import pytest
from playwright.sync_api import expect

from db.schema.vocabulary import Role, TileState
from debrislab.labeling.guidelines import finished_mask
from debrislab.labeling.submitting import Flagging, submit
from debrislab.project.history import list_steps, undo_step
from tests.browser.chromium import TEAM_HOST, give_sign_in
from tests.browser.desk_driver import Desk
from tests.browser.editor_driver import Editor
from tests.browser.tablet import TABLET, assert_fits_fingers, double_tap
from tests.projects import add_person, add_team, answer_tile, box, make_project, order, tile_now, tiles_of
from tests.serving import Server

PILE, LONE, OTHER_LONE = box(), box(18, 18, 12), box(20, 2, 8)
MASKS = [PILE, PILE + OTHER_LONE, PILE + LONE]
MERGED = PILE + LONE + OTHER_LONE


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("desk"), tiles=63)
    project.team, project.lead = add_team(project), add_person(project, "<b>Lead</b>", Role.LEAD)
    with Server(project, host=TEAM_HOST) as server:
        yield server


@pytest.fixture(scope="module")
def page(server, kept_profiles):
    with kept_profiles.lend() as page:
        give_sign_in(page.context, server, server.project.lead)
        yield page


@pytest.fixture
def project(server):
    """With three held tiles, as `project.held`, and no others waiting."""
    project = server.project
    project.held = [tile.id for tile in sorted(tiles_of(project), key=lambda t: t.id) if not tile.opened][:3]
    for tile_id in project.held:
        answer_tile(project, tile_id, dict(zip(project.team, MASKS, strict=True)))
    yield project
    for tile_id in project.held:
        order(project, project.lead, tile_id, "exclude")


@pytest.fixture
def desk(server, project, page):
    page.goto(f"{server.url}review")
    desk = Desk(page)
    desk.expect_tile(project.held[0])
    return desk


def settled_masks(project, tile_ids):
    assert all(tile_now(project, tile_id).settled for tile_id in tile_ids)
    return [finished_mask(project, tile_id) for tile_id in tile_ids]


def test_the_consensus_the_majority_and_one_mask_each_take_one_key(project, desk):
    assert desk.pane_titles() == [
        "Image",
        "Consensus",
        "Disagreement",
        "1Annotator 1",
        "2Annotator 2",
        "3Annotator 3",
    ]
    for key, tile_id in zip("am3", project.held, strict=True):
        desk.expect_tile(tile_id)
        desk.press(key)
    expect(desk.page.get_by_text("No tile is held")).to_be_visible()
    np.testing.assert_equal(settled_masks(project, project.held), [MERGED, PILE, MASKS[2]])


def test_a_click_drops_or_keeps_one_region_whatever_the_zoom(project, desk):
    desk.click_pixel(1, 24, 24)
    desk.page.mouse.wheel(0, -120)
    for _ in range(2):
        desk.click_pixel(2, 8, 23)
    assert len(set(desk.pane_pixels(0))) == 1
    desk.page.get_by_role("button", name="Accept with these regions").click()
    desk.expect_tile(project.held[1])
    np.testing.assert_equal(settled_masks(project, project.held[:1]), [PILE + OTHER_LONE])


def test_flipping_shows_one_pane_at_a_time(desk):
    for keys, titles in ((" ", ["Consensus"]), (" ", ["Disagreement"]), ("ArrowLeft", ["Consensus"])):
        desk.press(keys)
        assert desk.pane_titles() == titles
    desk.press("Escape")
    assert len(desk.pane_titles()) == 6


def test_the_full_editor_starts_from_the_regions_kept(project, desk):
    editor = Editor(desk.page)
    desk.click_pixel(1, 24, 24)
    for tile_id, start in zip(project.held, (PILE + OTHER_LONE, MERGED), strict=False):
        desk.expect_tile(tile_id)
        desk.press("p")
        assert editor.wait_for_task("correction") == tile_id
        editor.choose_class(2)
        editor.fill_rectangle(14, 2, 20, 8)
        editor.submit()
        desk.expect_tile(tile_id + 1)
        np.testing.assert_equal(settled_masks(project, [tile_id]), [start + box(2, 14, 6, value=2)])


def test_a_tile_is_sent_back_with_a_comment(server, project, desk, open_page):
    desk.press("b", "3")
    desk.page.keyboard.type("<i>A roof</i>, not debris")
    desk.press("Enter")
    desk.expect_tile(project.held[1])
    editor = Editor(open_page(server, project.team[2], "label"))
    editor.switch_to("paint")
    assert editor.wait_for_task("mask") == project.held[0]
    expect(editor.root.get_by_text("<i>A roof</i>, not debris")).to_be_visible()
    assert np.array_equal(editor.mask(), MASKS[2])


def test_an_opinion_keeps_it_held_and_an_exclusion_can_be_undone(project, desk):
    first, second, third = project.held
    add_person(project, "Fourth")
    desk.press("o")
    desk.expect_tile(second)
    assert (tile_now(project, first).state, tile_now(project, first).masks_wanted) == (TileState.HELD, 1)
    assert desk.listed() == [second, third, first]
    desk.press("x")
    desk.expect_tile(third)
    assert tile_now(project, second).state is TileState.EXCLUDED
    desk.press("Control+z")
    desk.expect_tile(second)
    expect(desk.page.get_by_text("Undone by <b>Lead</b>")).to_be_visible()
    assert tile_now(project, second).state is TileState.HELD


def test_many_are_settled_at_once_but_not_one_that_changed_meanwhile(project, desk):
    desk.press("Shift+T", "m")
    answer_tile(project, project.held[1], {project.team[0]: box(value=2)})
    desk.page.get_by_role("dialog").get_by_role("button", name="Take the majority").click()
    expect(desk.page.get_by_text("changed while you had it open")).to_be_visible()
    desk.expect_tile(project.held[1])
    np.testing.assert_equal(settled_masks(project, project.held[::2]), [PILE, PILE])
    assert desk.listed() == [project.held[1]]


def test_ticking_all_spares_what_a_lead_has_decided(server, project, desk):
    order(project, project.lead, project.held[0], "majority")
    desk.page.goto(f"{server.url}review?shelf=all&people={project.team[0].id}")
    expect(desk.root.locator(".queue").get_by_text("Settled")).to_be_visible()
    desk.listed()
    desk.press("Shift+T", "a")
    expect(desk.page.get_by_role("dialog")).to_contain_text("applies to 2 ticked tiles")
    desk.page.get_by_role("dialog").get_by_role("button", name="Accept the consensus").click()
    expect(desk.page.get_by_text("Accepted the consensus (2 tiles)")).to_be_visible()
    np.testing.assert_equal(settled_masks(project, project.held), [PILE, MERGED, MERGED])


def undo_last(desk, says, shows):
    desk.press("Control+z")
    expect(desk.toast).to_contain_text(says)
    desk.expect_tile(shows)


def test_ctrl_z_undoes_the_last_action_whatever_its_kind(project, desk):
    first, second, third = project.held
    submit(project, project.team[0], [Flagging(id=uuid.uuid4().hex, kind="flag", tile=second, reason="blur")])

    def standing():
        tiles = [tile_now(project, tile_id) for tile_id in project.held]
        return [(tile.settled, tile.gold, tile.flagged) for tile in tiles]

    def do(key, says, shows):
        before.append(standing())
        desk.press(key)
        expect(desk.toast).to_contain_text(says)
        desk.expect_tile(shows)
        assert standing() != before[-1]

    before = []
    do("m", "Took the majority", second)
    do("d", "Dismissed the flag", second)
    do("a", "Accepted the consensus", third)
    desk.page.get_by_label("Tiles", exact=True).select_option("settled")
    desk.expect_tile(first)
    desk.press("ArrowDown")
    desk.expect_tile(second)
    do("Shift+G", "Nobody in the team can get it as a check", second)
    expect(desk.root.locator(".panel")).to_contain_text("Nobody in the team can get this tile as a check")
    do("u", "Undid the decision", second)

    for says in ("Undid the decision", "Marked as gold", "Accepted the consensus", "Dismissed the flag"):
        undo_last(desk, f"Undone: {says} ({tile_now(project, second).name}).", second)
        assert standing() == before.pop()
    assert tile_now(project, first).settled


def test_ctrl_z_after_a_region_or_a_tick_unsettles_nothing(project, desk):
    first, second, _ = project.held
    desk.press("m")
    desk.expect_tile(second)
    desk.click_pixel(1, 24, 24)
    desk.press("t")
    undo_last(desk, "Undone: Ticked 1 tile", second)
    undo_last(desk, "Undone: Dropped a region", second)
    assert tile_now(project, first).settled
    desk.press("a", "Control+z")  # While the first is still on its way.
    expect(desk.toast).to_contain_text("Undone: Accepted the consensus")
    assert tile_now(project, first).settled and not tile_now(project, second).settled


def test_ctrl_z_undoes_a_whole_batch_and_stops_at_one_undone_under_history(project, desk):
    first, second, third = project.held
    desk.press("x")
    desk.expect_tile(second)
    for under_history in (False, True):
        desk.press("Shift+T", "m")
        desk.page.get_by_role("dialog").get_by_role("button", name="Take the majority").click()
        expect(desk.page.get_by_text("No tile is held")).to_be_visible()
        if under_history:
            undo_step(project, list_steps(project)[0].id)
        said = "undone already, so nothing changed" if under_history else "Undone"
        undo_last(desk, f"{said}: Took the majority (2 tiles).", second)
        assert desk.listed() == [second, third]
    assert tile_now(project, first).state is TileState.EXCLUDED


def test_after_a_change_of_rule_the_new_consensus_is_shown_before_it_is_stored(project, desk):
    tile_id, earlier = project.held[0], desk.pane_pixels(1, 260)
    project.change_settings({"labeling": {"rule": "majority"}})
    try:
        desk.press("a")
        expect(desk.toast).to_contain_text("Nothing was stored. Look at it again.")
        desk.expect_tile(tile_id)
        panes = desk.pane_pixels(1, 260)
        assert panes[1] == panes[3] != earlier[1]  # The first painter's mask is the majority.
        assert not tile_now(project, tile_id).settled
        desk.press("a")
        desk.expect_tile(project.held[1])
        np.testing.assert_equal(settled_masks(project, [tile_id]), [PILE])
    finally:
        project.change_settings({"labeling": {"rule": "ceiling-mean"}})


def test_the_desk_works_by_touch_and_hides_once_the_lead_is_signed_out(server, project, open_page):
    desk = Desk(open_page(server, project.lead, "review", **TABLET))
    first, second, third = project.held
    desk.expect_tile(first)
    expect(desk.root.locator(".who b")).to_have_text("<b>Lead</b>")
    assert_fits_fingers(desk.root)
    assert desk.root.locator(".pane").first.bounding_box()["width"] > 230
    desk.click_pixel(1, 24, 24, touch=True)
    double_tap(desk.root.get_by_role("button", name="Accept with these regions"))
    desk.expect_tile(second)
    np.testing.assert_equal(settled_masks(project, [first]), [PILE + OTHER_LONE])
    assert desk.listed() == [second, third]
    desk.root.get_by_role("button", name="Undo", exact=True).tap()
    desk.expect_tile(first)
    desk.root.get_by_label("Tick all listed").tap()
    assert_fits_fingers(desk.root)

    desk.page.context.clear_cookies()
    desk.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(desk.root.get_by_role("dialog", name="You are signed out")).to_be_visible()
    assert not desk.root.locator("canvas:visible, img:visible").count()


def test_a_revision_reopens_a_decision_which_one_key_keeps(project, desk):
    tile_id = project.held[0]
    order(project, project.lead, tile_id, "one-mask", people=[project.team[1].id])
    answer_tile(project, tile_id, {project.team[2]: box(12, 12, 20)})
    desk.page.reload()
    desk.expect_tile(tile_id)
    assert "Earlier decision" in desk.pane_titles()
    desk.press("e")
    desk.expect_tile(project.held[1])
    np.testing.assert_equal(settled_masks(project, [tile_id]), [MASKS[1]])


def test_a_settled_tile_is_found_by_filter_and_becomes_practice(server, project, desk, open_page):
    desk.press("m")
    desk.expect_tile(project.held[1])
    desk.page.get_by_label("Tiles", exact=True).select_option("settled")
    desk.expect_tile(project.held[0])
    desk.page.reload()
    desk.expect_tile(project.held[0])
    desk.press("a")
    expect(desk.page.get_by_text("It is settled already")).to_be_visible()
    desk.press("Shift+G")
    expect(desk.page.get_by_role("button", name="Stop using as gold")).to_be_visible()

    painter = Editor(open_page(server, add_person(project, "Newcomer"), "label"))
    assert painter.wait_for_task("vote") == project.held[0]
    painter.vote(False)
    feedback = painter.root.get_by_role("dialog", name="Practice")
    expect(feedback).to_contain_text("Not quite: this tile has debris")
    painter.answer("Enter")
    painter.switch_to("paint")
    assert painter.wait_for_task("mask") == project.held[0]
    painter.fill_rectangle(5, 0, 15, 10)
    painter.submit()
    expect(feedback).to_contain_text("You found 50% of the debris")


def test_a_cell_of_the_agreement_matrix_opens_its_tiles(server, project, page):
    page.goto(f"{server.url}people")
    page.get_by_role("tab", name="Agreement").click()
    page.locator('.vega-embed [aria-roledescription="rect mark"]').first.click(position={"x": 6, "y": 6})
    expect(page.get_by_label("Annotator", exact=True).locator(":checked")).to_have_text(
        "Annotator 1 and Annotator 2"
    )
    assert set(project.held) <= set(Desk(page).listed())


def test_a_rule_and_a_threshold_are_previewed_before_they_are_used(server, project, page):
    page.goto(f"{server.url}consensus")
    expect(page.get_by_text("That holds 3 of 3")).to_be_visible()
    page.get_by_text("majority", exact=True).click()
    expect(page.get_by_text("It would change 3 of 3")).to_be_visible()
    assert np.array_equal(finished_mask(project, project.held[0]), MERGED)
    with page.expect_download() as download:
        page.locator(".st-key-csv-rule-change button").first.click()
    assert "Low density,924,300" in download.value.path().read_text()
    page.get_by_role("button", name="Use majority").click()
    expect(page.get_by_text("Changed.")).to_be_visible()
    assert np.array_equal(finished_mask(project, project.held[0]), PILE)
    project.change_settings({"labeling": {"rule": "ceiling-mean"}})
