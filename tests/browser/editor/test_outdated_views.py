"""Nothing is written from a view that another screen, tab, computer or import has overtaken."""

import uuid

import pytest
from PIL import Image
from playwright.sync_api import expect

from consensus.runs import to_runs
from debrislab.labeling.submitting import NewDraft, save_draft
from debrislab.transfer.importing import ImportOptions, import_labels
from tests import projects
from tests.browser.editor.steps import (
    FIRST,
    LOSE_THE_NEXT_REPLY,
    SECOND,
    THIRD,
    another_tab,
    block,
    cell,
    newest_mask,
    page_of,
    paint,
    same,
    votes_of,
)
from tests.browser.editor.stored import stored_answers, stored_draft
from tests.browser.editor.yard import mask_of


def submit_with(painter, part):
    tile = painter.wait_for_task("mask")
    paint(painter, part)
    painter.submit()
    return tile


def test_going_back_shows_the_newest_mask_however_it_was_revised(painter, project, user):
    first, second = submit_with(painter, FIRST), submit_with(painter, FIRST)
    painter.reopen("mask", first)
    paint(painter, SECOND)
    painter.wait_saved()
    expect(painter.status).to_have_text("Changes not submitted")
    painter.submit()
    for tile in (first, second, first):
        painter.wait_for_task("mask")
        painter.press("Backspace")
        painter.expect_tile(tile)
    same(painter.mask(), FIRST, SECOND)
    expect(painter.status).to_have_text("Saved")
    painter.answer("Enter")
    painter.expect_tile(second)
    painter.wait_saved()
    same(newest_mask(project, user, first), FIRST, SECOND)


def test_classify_its_trail_and_the_sheet_show_one_copy_of_a_vote(open_editor, project, user):
    editor = open_editor("sheet")
    page = page_of(editor)
    marked, unmarked = page[:2]
    cell(editor, marked).click()
    editor.press("Enter")
    for tile, positive in ((marked, False), (unmarked, True)):
        editor.reopen("vote", tile)
        editor.vote(positive)

    editor.switch_to("sheet")
    page_of(editor)
    editor.press("Backspace")
    editor.expect_tile(" ".join(map(str, page)))
    expect(editor.root.locator('.card[aria-pressed="true"]')).to_have_attribute("data-tile", str(unmarked))
    cell(editor, unmarked).click()
    expect(editor.status).to_have_text("Changes not submitted")
    editor.press("Enter")

    editor.switch_to("classify")
    expect(editor.root.locator(".trail .verdict")).to_have_text(["None", "None"])
    editor.press("Backspace")
    editor.expect_tile(unmarked)
    expect(editor.root.get_by_text("You said: no debris")).to_be_visible()
    editor.wait_saved()
    assert [votes_of(project, user)[tile] for tile in page[:3]] == [
        [True, False],
        [False, True, False],
        [False],
    ]


@pytest.mark.parametrize("elsewhere", ["submitted", "also painted"])
def test_a_half_done_mask_comes_back_with_the_question(painter, project, user, elsewhere):
    tile = painter.wait_for_task("mask")
    paint(painter, FIRST)
    painter.wait_saved()
    expect(painter.status).to_have_text("Draft saved")
    if elsewhere == "submitted":
        projects.paint(project, user, tile, mask_of(SECOND))
    else:
        save_draft(project, user, tile, NewDraft(stage="mask", runs=to_runs(mask_of(SECOND)), version=1))
    painter.answer("Enter")
    expect(painter.notices).to_contain_text([elsewhere])
    painter.choose("Take the other")
    painter.expect_tile(tile)
    same(painter.mask(), SECOND)
    painter.press("Control+z")
    same(painter.mask(), FIRST)
    assert len(stored_answers(project, user, "mask")[tile]) == (elsewhere == "submitted")

    painter.submit()
    painter.wait_saved()
    same(newest_mask(project, user, tile), FIRST)


def test_late_refusals_wait_for_their_questions_and_hold_up_nothing(open_editor, project, user):
    editor = open_editor()
    block(editor.page, "answers")
    voted = []
    for _ in range(3):
        voted.append(editor.wait_for_task("vote"))
        editor.vote(False)
    editor.switch_to("paint")
    painted = submit_with(editor, FIRST)
    for tile in voted[:2]:
        projects.vote(project, user, tile, True)
    projects.paint(project, user, painted, mask_of(SECOND))
    editor.page.unroute_all()
    editor.page.reload()

    editor.wait_for_status("blocked")
    assert votes_of(project, user) == {voted[0]: [True], voted[1]: [True], voted[2]: [False]}
    expect(editor.notices).to_contain_text("submitted from another tab or computer. (2 more)")
    editor.choose("Reopen")
    editor.expect_tile(painted)
    editor.choose("Combine both")
    editor.submit()
    expect(editor.notices).to_contain_text("You said debris on this tile in another tab")
    editor.choose("Keep this one")
    expect(editor.notices).not_to_contain_text("more)")
    editor.choose("Take the other")
    editor.wait_saved()
    assert sorted(votes_of(project, user).values()) == [[False], [True], [True, False]]
    same(newest_mask(project, user, painted), FIRST, SECOND)


def test_two_tabs_on_one_tile_are_asked_what_to_keep(painter, server, project, user):
    tile = painter.wait_for_task("mask")
    other = another_tab(painter, server)
    assert other.wait_for_task("mask") == tile
    paint(painter, FIRST)
    painter.wait_saved()
    paint(other, SECOND)
    expect(other.notices).to_contain_text("another tab")
    other.press("Enter")
    assert other.wait_for_task("mask") == tile
    same(stored_draft(project, user, tile), FIRST)

    other.choose("Combine both")
    other.wait_saved()
    same(stored_draft(project, user, tile), FIRST, SECOND)
    other.submit()
    other.wait_saved()

    painter.press("Delete")
    expect(painter.notices).to_contain_text("was submitted")
    painter.choose("Take the other")
    painter.wait_saved()
    [stored] = stored_answers(project, user, "mask")[tile]
    same(stored.value, FIRST, SECOND)
    assert stored_draft(project, user, tile) is None


def test_offline_revisions_after_a_lost_reply_arrive_without_a_question(painter, project, user):
    tile = painter.wait_for_task("mask")
    block(painter.page, "answers")
    painter.page.evaluate(LOSE_THE_NEXT_REPLY, "drafts")
    paint(painter, FIRST)
    painter.page.wait_for_function("window.lostAReply")
    painter.page.context.set_offline(True)
    for part in (SECOND, THIRD):
        submit_with(painter, part)
        painter.press("Backspace")
        painter.expect_tile(tile)
    painter.page.unroute_all()
    painter.page.context.set_offline(False)
    painter.wait_saved()
    earlier, later = stored_answers(project, user, "mask")[tile]
    same(earlier.value, FIRST, SECOND)
    same(later.value, FIRST, SECOND, THIRD)


def test_strokes_from_before_an_import_raise_the_question_on_any_computer(painter, project, user, tmp_path):
    tile = painter.wait_for_task("mask")
    paint(painter, FIRST)
    painter.wait_saved()
    Image.fromarray(mask_of(SECOND)).save(tmp_path / f"{projects.tile_now(project, tile).name}.png")
    assert not import_labels(project, [tmp_path], ImportOptions(user.name)).problems
    painter.page.reload()
    expect(painter.notices).to_contain_text("was imported")
    painter.choose("Combine both")
    painter.submit()
    painter.wait_saved()
    same(newest_mask(project, user, tile), FIRST, SECOND)


def test_tiles_held_ahead_are_let_go_once_they_are_answered_elsewhere(open_editor, project, user):
    editor = open_editor()
    shown, following, *elsewhere = projects.claim(project, user, "vote", 6)
    editor.expect_tile(shown)
    for tile in elsewhere:
        projects.vote(project, user, tile, True)
    editor.vote(False)
    editor.expect_tile(following)
    editor.vote(False)
    assert editor.wait_for_task("vote") not in elsewhere


def test_unsent_work_that_the_first_release_left_in_a_browser_arrives(painter, server, project, user):
    """The records are as its editor wrote them: they name nothing that they were based on."""
    revised, drafted = (
        task
        for task in server.client(user).post("api/claims", json={"stage": "mask", "count": 2}).json()["tasks"]
    )
    projects.paint(project, user, revised["tile"], mask_of(FIRST))

    def place(task):
        return {key: task[key] for key in ("stage", "tile", "name", "ticket")}

    def letter(number, *parts):
        answer = {"id": uuid.uuid4().hex, "tile": revised["tile"], "kind": "mask", "seconds": 9}
        record = {**place(revised), "answer": answer, "packed": to_runs(mask_of(*parts))}
        return f"answer/{number:09d}/{answer['id']}", record

    def draft(task, follows_answer, *parts):
        record = {"seconds": 4, "version": 0, "lineage": [], "followsAnswer": follows_answer, "at": 1}
        key = f"draft/mask/{task['tile']}/{task['ticket'][:64]}/{uuid.uuid4().hex}"
        return key, {**place(task), **record, "packed": to_runs(mask_of(*parts))}

    records = [
        letter(1, SECOND),
        letter(2, THIRD),
        draft(revised, True, THIRD, FIRST),
        draft(drafted, False, SECOND),
    ]
    block(painter.page, "*")
    painter.root.evaluate(
        """async ({load}, [prefix, records]) => {
            const {pack} = await load("mask/runs");
            for (const [key, record] of records)
                localStorage[prefix + key] = JSON.stringify({...record, packed: pack(record.packed)});
        }""",
        [f"debrislab.1/{project.uuid}/{user.id}/work/", records],
    )
    painter.page.unroute_all()
    painter.page.reload()
    painter.wait_for_task("mask")
    painter.wait_saved()
    assert len(stored_answers(project, user, "mask")[revised["tile"]]) == 3
    same(newest_mask(project, user, revised["tile"]), THIRD)
    same(stored_draft(project, user, revised["tile"]), THIRD, FIRST)
    same(stored_draft(project, user, drafted["tile"]), SECOND)
