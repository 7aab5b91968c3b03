"""What the screens say is true, where one answer finishes a tile and a lead steps in."""

import pytest
from playwright.sync_api import expect

from db.schema.vocabulary import Role, TileState
from debrislab.team.leaving_out import set_left_out
from tests import projects
from tests.browser.editor.steps import FIRST, paint, same
from tests.browser.editor.stored import stored_answers, stored_draft
from tests.browser.editor.yard import mask_of, write_yards
from tests.browser.editor_driver import Editor
from tests.projects import add_imagery, add_person, claim, make_project, order, tile_now, tiles_of
from tests.serving import Server


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("alone") / "project", tiles=0, annotators=1)
    add_imagery(project, write_yards(project.folder / "imagery", 24))
    project.lead = add_person(project, "Lead", Role.LEAD)
    return project


@pytest.fixture(scope="module")
def server(project):
    with Server(project) as server:
        yield server


@pytest.fixture(autouse=True)
def nothing_left_to_paint(project):
    for tile in tiles_of(project, TileState.PAINTING):
        order(project, project.lead, tile.id, "exclude")


def vote_debris(project, user, count):
    tiles = claim(project, user, "vote", count)
    for tile in tiles:
        projects.vote(project, user, tile, True)
    return tiles


def test_a_vote_changed_to_no_takes_its_tile_off_paint_with_its_strokes_kept(open_editor, project, user):
    editor = open_editor()
    tile = editor.wait_for_task("vote")
    editor.vote(True)
    editor.switch_to("paint")
    editor.expect_tile(tile)
    paint(editor, FIRST)
    editor.reopen("vote", tile)
    editor.vote(False)
    editor.switch_to("paint")
    assert editor.is_idle()
    editor.press("Enter")
    editor.page.reload()
    assert editor.is_idle()
    assert not tile_now(project, tile).positive
    editor.reopen("mask", tile)
    same(editor.mask(), FIRST)


def test_a_no_that_ones_own_mask_would_overrule_is_not_called_saved(open_editor, project, user):
    [tile] = vote_debris(project, user, 1)
    editor = open_editor("paint")
    paint(editor, FIRST)
    editor.submit()
    editor.wait_saved()
    editor.reopen("vote", tile)
    editor.vote(False)
    expect(editor.notices).to_contain_text(["Your mask of this tile shows debris"])
    assert [answer.value for answer in stored_answers(project, user, "vote")[tile]] == [True]


def test_a_vote_changed_on_another_computer_is_asked_about(open_editor, project, user):
    [tile] = vote_debris(project, user, 1)
    editor = open_editor("paint")
    paint(editor, FIRST)
    editor.wait_saved()
    projects.vote(project, user, tile, False)
    editor.submit()
    expect(editor.notices).to_contain_text(["changed your vote"])
    editor.choose("Leave it")
    assert editor.is_idle()
    assert not tile_now(project, tile).positive and not stored_answers(project, user, "mask")
    same(stored_draft(project, user, tile), FIRST)


def test_a_tile_sent_back_comes_next_but_pushes_aside_no_strokes(open_editor, project, user):
    vote_debris(project, user, 4)
    editor = open_editor("paint")
    sent_back = editor.wait_for_task("mask")
    editor.submit()
    in_hand = editor.wait_for_task("mask")
    paint(editor, FIRST)
    editor.wait_saved()
    assert order(project, project.lead, sent_back, "send-back", people=[user.id], comment="A pile") is None
    editor.switch_to("classify")
    editor.root.get_by_text("1 sent back").click()
    editor.wait_until(f"screen.queue.copyOf({sent_back}).comment")
    editor.expect_tile(in_hand)
    editor.submit()
    assert editor.wait_for_task("mask") == sent_back
    expect(editor.root.get_by_text("A lead sent this back: A pile")).to_be_visible()
    editor.wait_saved()

    assert order(project, project.lead, in_hand, "send-back", people=[user.id], comment="A roof") is None
    editor.submit()  # Before this tab has heard of it.
    editor.expect_tile(in_hand)


def test_someone_left_out_is_told_so_and_is_promised_no_tiles(open_editor, project, user):
    editor = open_editor()
    editor.look()
    set_left_out(project, user.name, True)
    editor.vote(False)
    expect(editor.root.locator(".waiting")).to_contain_text("A lead has left your work out")
    expect(editor.root.get_by_text("appear here")).to_have_count(0)
    set_left_out(project, user.name, False)
    editor.switch_to("sheet")
    expect(editor.screen).to_have_attribute("data-state", "ready")


def test_a_newcomer_reads_the_guidelines_once_and_only_practice_is_called_so(
    open_page, server, project, user
):
    [gold] = vote_debris(project, project.lead, 1)
    projects.answer_tile(project, gold, {project.lead: mask_of(FIRST)})
    assert (
        order(project, project.lead, gold, "consensus") is order(project, project.lead, gold, "gold") is None
    )
    editor = Editor(open_page(server, user, "label"))
    expect(editor.screen).to_contain_text("Vegetation is not debris")
    editor.press("y", "Enter")
    editor.expect_tile(gold)
    remark = editor.root.get_by_text("doesn't count")
    expect(remark).to_be_visible()
    editor.vote(True)
    feedback = editor.root.get_by_role("dialog", name="Practice")
    expect(feedback).to_be_visible()
    editor.answer("Enter")
    assert editor.wait_for_task("vote") != gold and not remark.is_visible()

    editor.wait_saved()
    editor.page.evaluate("localStorage.clear()")
    editor.page.reload()
    expect(editor.screen).to_have_attribute("data-screen", "classify")
    order(project, project.lead, gold, "not-gold")
