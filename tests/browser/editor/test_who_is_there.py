"""A tab names whose work it holds, and shows it only while they are the one signed in."""

from playwright.sync_api import expect

from debrislab.team.people import set_disabled
from tests.browser.chromium import give_sign_in, sign_in
from tests.browser.editor.steps import FIRST, SECOND, block, newest_mask, paint, same
from tests.browser.editor.stored import stored_answers, stored_draft
from tests.browser.editor_driver import Editor
from tests.projects import add_person


def test_work_is_hidden_from_the_next_person_and_comes_back_whole(painter, server, project, user):
    expect(painter.root.locator(".who")).to_contain_text(user.name)
    first = painter.wait_for_task("mask")
    block(painter.page, "answers")
    paint(painter, FIRST)
    painter.submit()
    second = painter.wait_for_task("mask")
    paint(painter, SECOND)
    painter.press("u")
    painter.root.get_by_label("Note to the lead").fill("Half a thought")

    other = add_person(project, "Shares the laptop")
    theirs = Editor(sign_in(painter.page.context.new_page(), server, other))
    theirs.switch_to("paint")
    expect(theirs.root.locator(".who")).to_contain_text(other.name)
    assert theirs.wait_for_task("mask") in (first, second)
    same(theirs.mask())
    cover = painter.root.get_by_role("dialog", name="Someone else has signed in")
    expect(cover.get_by_role("link", name=f"Sign in as {user.name}")).to_have_attribute("href", "/sign-in")
    painter.page.unroute_all()
    painter.press("Escape", "Escape", "Enter", "Delete")
    expect(cover).to_be_visible()
    assert not painter.root.locator("canvas:visible, textarea:visible").count()
    assert not stored_answers(project, user, "mask")

    sign_in(theirs.page, server, user)
    expect(painter.root.get_by_label("Note to the lead")).to_be_visible()
    expect(painter.root.get_by_label("Note to the lead")).to_have_value("Half a thought")
    painter.wait_saved()
    same(painter.mask(), SECOND)
    same(newest_mask(project, user, first), FIRST)
    same(stored_draft(project, user, second), SECOND)
    assert not stored_answers(project, other, "mask") and stored_draft(project, other, second) is None
    set_disabled(project, other.name, True)


def test_signing_out_in_another_tab_hides_my_work_also_while_the_link_is_down(open_editor, server, user):
    editor = open_editor()
    editor.vote(True)
    editor.switch_to("work")
    card, cover = (
        editor.root.locator(".cards .card"),
        editor.root.get_by_role("dialog", name="You are signed out"),
    )
    expect(card).to_be_visible()

    door = editor.page.context.new_page()
    door.goto(editor.root.get_by_role("link", name="Sign out").evaluate("link => link.href"))
    door.get_by_role("button", name="Leave without a password").click()
    door.wait_for_url("**/sign-in")
    editor.page.evaluate("dispatchEvent(new Event('focus'))")
    expect(cover).to_be_visible(timeout=4000)  # Sooner than any timer.
    editor.page.context.set_offline(True)
    editor.read("shell.session.api.check()")
    editor.wait_for_status("offline")
    expect(card).to_be_hidden()

    give_sign_in(editor.page.context, server, user)
    editor.page.context.set_offline(False)
    expect(card).to_be_visible()
