"""Used links, passwords, and two people at one computer."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from db.people import tokens
from db.schema.tables import Token, User
from db.schema.vocabulary import Role
from debrislab.team import people
from debrislab.team.signing_in import sign_in_by_link
from tests.labeling_app.server.page_socket import open_socket, run_page
from tests.projects import add_person, make_project

PASSWORD, ANOTHER = "four blue herons", "five grey gulls"


def whose(server, http):
    """The name that this browser is signed in under."""
    users = (people.signed_in_user(server.project, token) for token in http.cookies.values())
    return next((user.name for user in users if user), None)


def sign_in(server, name, password):
    http = server.client()
    http.post("sign-in", data={"name": name, "password": password})
    return http


def copy_of(server, http):
    """The same browser, before the reply to what it sends next."""
    twin = server.client()
    twin.cookies.update(http.cookies)
    return twin


@pytest.fixture
def member(join):
    """Has a password."""
    member = join()
    assert member.http.post("password", data={"password": PASSWORD}).status_code == 303
    return member


def test_a_used_link_says_so_and_whose_account_is_open(server, join):
    first, shared = add_person(server.project, "First at the desk"), server.client()
    shared.post(link := server.link(first))
    second = join(name="<i>Second</i>").user
    shared.post(server.link(second))
    for page in (shared.get(link), shared.post(link)):
        assert page.status_code == 410 and "It has been used." in page.text
        assert "The account of <b>&lt;i&gt;Second" in page.text and first.name not in page.text
    assert whose(server, shared) == second.name and people.ways_in(server.project, first) == (0, 0)


def test_a_lost_reply_is_given_again_to_that_browser_alone(server):
    user, browser, onlooker = add_person(server.project, "Clicks twice"), server.client(), server.client()
    link = server.link(user)
    browser.get(link), onlooker.get(link)
    twins = [copy_of(server, browser) for _ in range(4)]
    with ThreadPoolExecutor() as pool:
        assert set(pool.map(lambda twin: twin.post(link).status_code, twins)) == {303}
    assert {whose(server, twin) for twin in twins} == {user.name}
    assert browser.get(link).status_code == 200
    assert onlooker.post(link).status_code == server.client().post(link).status_code == 410
    assert people.ways_in(server.project, user) == (1, 0)


@pytest.mark.parametrize("since", ["signed out", "displaced", "revoked", "ten minutes"])
def test_a_link_in_the_history_lets_nobody_back_in(server, join, since):
    user, browser = join().user, server.client()
    browser.get(link := server.link(user))
    with_the_forms_secret = copy_of(server, browser)
    browser.post(link)
    if since == "ten minutes":
        with server.project.store.write() as session:
            earlier = time.time() - tokens.REPEAT_SECONDS
            session.execute(update(Token).where(Token.user_id == user.id).values(used_at=earlier))
    elif since == "revoked":
        people.revoke(server.project, user.name)
    else:
        browser.post("sign-out" if since == "signed out" else server.link(join().user))
    assert with_the_forms_secret.post(link).status_code == 410


def test_a_password_is_taken_as_another_keyboard_types_it_and_is_not_stored(server):
    user, http = add_person(server.project, "Zoë de Wit"), server.client()
    link = server.link(user)
    for typed, again, fault in [
        ("short", "short", "8 to 200"),
        ("x y z " * 40, "x y z " * 40, "8 to 200"),
        ("zoë de wit", "zoë de wit", "first guess"),
        (PASSWORD, ANOTHER, "differ"),
    ]:
        page = http.post(link, data={"password": typed, "again": again})
        assert page.status_code == 422 and fault in page.text
    http.post(link, data={"password": "crème brûlée"})
    assert whose(server, sign_in(server, " zoe\u0308  DE wit", "cre\u0300me brûlée")) == user.name
    stored = b"".join(file.read_bytes() for file in server.project.folder.glob("*.*") if file.is_file())
    assert b"$argon2id$" in stored and "brûlée".encode() not in stored


def test_a_refusal_is_the_same_whatever_was_wrong(server, member, join):
    tries = [(member.user.name, ANOTHER), (join().user.name, ""), ("Nobody", PASSWORD), ("\0", PASSWORD)]
    for name, password in tries:
        page = server.client().post("sign-in", data={"name": name, "password": password})
        assert page.status_code == 422 and "go together" in page.text


def test_forms_that_are_sent_twice_are_done_once(server, member):
    browser, typed = server.client(), {"name": member.user.name, "password": PASSWORD}
    browser.get("sign-in")
    for twin in (copy_of(server, browser), browser):
        twin.post("sign-in", data=typed)
    assert people.ways_in(server.project, member.user) == (2, 0)
    for _ in range(2):
        assert browser.post("password", data={"present": PASSWORD, "password": ANOTHER}).status_code == 303
    assert whose(server, browser) and not whose(server, member.http)


def test_a_sign_in_left_open_gives_no_lasting_way_in(server, member):
    for path in ("password", "sign-out"):
        page = member.http.post(path, data={"password": ANOTHER})
        assert page.status_code == 422 and "not your present password" in page.text
    with open_socket(server, member.http) as socket:
        [only_button] = run_page(socket, "account").of_kind("button")
        run_page(socket, "account", only_button)
    assert only_button.label == "Sign out my other browsers"
    assert whose(server, sign_in(server, member.user.name, PASSWORD))


def test_a_link_made_before_a_password_cannot_replace_it(server, join):
    member = join()
    made_by_a_finder, at_home = server.link(member.user), server.client(member.user)
    member.http.post("sign-out", data={"password": PASSWORD})
    assert server.client().post(made_by_a_finder).status_code == 410
    assert whose(server, at_home) and not whose(server, member.http)


def test_a_new_link_replaces_a_password_that_is_forgotten_or_was_chosen_by_someone_else(server, member):
    name, owner = member.user.name, server.client()
    for same in ({}, {"password": PASSWORD}):
        assert server.client().post(server.link(member.user), data=same).status_code == 303
    assert whose(server, member.http)
    link = server.link(member.user)
    assert "required" in owner.get(link).text
    owner.post(link, data={"password": ANOTHER})
    assert whose(server, owner) and people.ways_in(server.project, member.user) == (1, 0)
    assert whose(server, sign_in(server, name, ANOTHER)) and not whose(
        server, sign_in(server, name, PASSWORD)
    )


@pytest.mark.parametrize("path", ["sign-out", "password"])
def test_a_form_left_open_does_nothing_to_the_next_person(server, join, path):
    left, came = join(), join()
    page = came.http.post(path, data={"user": left.user.id, "password": PASSWORD})
    assert page.status_code == 422 and f"{came.user.name} has signed in here since" in page.text
    with server.project.store.read() as session:
        assert whose(server, came.http) and session.get(User, came.user.id).password_hash is None


@pytest.mark.parametrize("how", ["revoking", "disabling"])
def test_a_password_ends_with(server, member, how):
    if how == "revoking":
        people.revoke(server.project, member.user.name)
    else:
        for disabled in (True, False):
            people.set_disabled(server.project, member.user.name, disabled)
    assert not whose(server, sign_in(server, member.user.name, PASSWORD))


def test_no_link_is_printed_for_a_lead_who_has_a_password(tmp_path, engine):
    project = make_project(tmp_path, tiles=0)
    invite = people.invite(project, "Boss", Role.LEAD).rpartition("/")[2]
    token = sign_in_by_link(project, invite, "a browser", PASSWORD)
    assert sign_in_by_link(project, invite, "a browser") == token
    people.sign_out_elsewhere(project, people.signed_in_user(project, token), spared="")
    assert people.first_lead_link(project) is None
    people.revoke(project, "Boss")
    assert people.first_lead_link(project)
