"""Signing in and out, where the link is slow or the browser is shared."""

import pytest
from playwright.sync_api import expect

from db.schema.vocabulary import Role
from debrislab.team import people
from tests.browser.chromium import TEAM_HOST, sign_in
from tests.projects import add_person, make_project
from tests.serving import Server

SLOW_LINK = {"offline": False, "latency": 300, "downloadThroughput": -1, "uploadThroughput": -1}
# The page's own clock spaces the two, since Playwright would wait for the first click's reply.
DOUBLE_CLICK = "button => { button.click(); setTimeout(() => button.click(), 120) }"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(make_project(tmp_path_factory.mktemp("shared")), host=TEAM_HOST, prefix="/team") as server:
        yield server


def type_new_password(page, password):
    page.locator("[name=password]").fill(password)
    page.get_by_label("The same again").fill(password)


def sign_in_with(page, name, password):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


def expect_account_of(page, server, name):
    page.wait_for_url(f"{server.url}label")
    assert name in page.evaluate("async (url) => (await fetch(url)).text()", f"{server.url}sign-out")


def test_a_double_click_over_a_slow_link_signs_in(server, open_page):
    user, page, posts = add_person(server.project, "Hasty"), open_page(locale="en"), []
    page.goto(server.link(user))
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", SLOW_LINK)
    with page.expect_response(server.url) as home:
        page.get_by_role("button", name="Sign in").evaluate(DOUBLE_CLICK)
    assert home.value.status == 200 and len(posts) == 2
    assert people.ways_in(server.project, user) == (1, 0)


def test_two_people_take_turns_with_one_link_each(server, open_page):
    ana, ben = (server.link(add_person(server.project, name)) for name in ("Ana", "Ben"))
    page = open_page()
    page.goto(ana)
    page.get_by_role("button", name="Sign in").click()
    expect_account_of(page, server, "Ana")

    page.goto(ben)
    expect(page.locator("aside")).to_contain_text("The account of Ana is open")
    page.get_by_role("link", name="choose one and sign out").click()
    type_new_password(page, "four blue herons")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="You are not signed in")).to_be_visible()
    page.goto(ben)
    type_new_password(page, "five grey gulls")
    page.get_by_role("button", name="Sign in").click()
    expect_account_of(page, server, "Ben")

    page.goto(ana)
    expect(page.get_by_text("It has been used.")).to_be_visible()
    expect(page.locator("aside")).to_contain_text("The account of Ben is open")
    sign_in_with(page, "Ana", "five grey gulls")
    expect(page.get_by_role("alert")).to_contain_text("don't go together")
    sign_in_with(page, "ana", "four blue herons")
    expect_account_of(page, server, "Ana")
    page.goto(ana)
    expect_account_of(page, server, "Ana")


def test_a_leads_tab_shows_nothing_of_theirs_to_the_next_person(server, open_page):
    left = sign_in(open_page(), server, add_person(server.project, "Leaves a tab", Role.LEAD))
    left.goto(f"{server.url}account")
    left.get_by_role("link", name="Choose a password").click()
    type_new_password(left, "four blue herons")
    left.get_by_role("button", name="Save").click()
    expect(left.get_by_text("Saved your password.")).to_be_visible()

    sign_in(left.context.new_page(), server, add_person(server.project, "Comes next"))
    left.evaluate("dispatchEvent(new Event('focus'))")  # Under Playwright every tab always has the focus.
    expect(left.get_by_text("You are signed in as Comes next")).to_be_visible()
    expect(left.get_by_role("link", name="People")).to_have_count(0)
