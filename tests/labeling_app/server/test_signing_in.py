import time

import pytest
from sqlalchemy import update
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from typer.testing import CliRunner

from db.schema.tables import Token
from db.schema.vocabulary import Role
from debrislab.team import people
from labeling_app.cli.main import app
from labeling_app.server.app import streamlit_config
from labeling_app.server.site import Site
from tests.labeling_app.server.page_socket import download_url, open_socket, run_page
from tests.projects import add_person


def is_signed_in(http):
    return {200: True, 401: False}[http.get("api/history").status_code]


def button(shown, name):
    """By its label or key."""
    [found] = [one for one in shown.of_kind("button") if one.label == name or one.id.endswith(name)]
    return found


def expire_tokens(project, user):
    with project.store.write() as session:
        session.execute(update(Token).where(Token.user_id == user.id).values(expires_at=time.time()))


def test_an_invite_survives_a_preview_and_works_once(server):
    link = server.link(add_person(server.project, "<b>Bold</b>"))
    browser = server.client()
    assert "Welcome, &lt;b&gt;Bold&lt;/b&gt;" in server.client().get(link).text
    cookie = browser.post(link).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie
    assert browser.get("").status_code == 200
    assert server.client().post(link).status_code == 410
    assert browser.get(link).headers["location"] == "/"


def test_an_invite_is_no_sign_in_nor_the_other_way_round_and_neither_is_stored(server, join):
    member = join()
    invite, [sign_in] = server.link(member.user).rpartition("/")[2], member.http.cookies.values()
    assert people.signed_in_user(server.project, invite) is None
    assert server.client().post(f"invite/{sign_in}").status_code == 410
    stored = b"".join(file.read_bytes() for file in server.project.folder.glob("*.*") if file.is_file())
    assert member.user.name.encode() in stored
    assert invite.encode() not in stored and sign_in.encode() not in stored


@pytest.mark.parametrize(
    "end",
    [expire_tokens, lambda project, user: people.set_disabled(project, user.name, True)],
    ids=["expiry", "disabling"],
)
def test_sign_ins_and_links_end_with(server, join, end):
    member = join()
    link = server.link(member.user)
    end(server.project, member.user)
    people.set_disabled(server.project, member.user.name, False)
    assert not is_signed_in(member.http) and server.client().post(link).status_code == 410


def test_signing_out_ends_the_sign_in_and_not_only_its_cookie(join):
    http = join().http
    kept_cookies = dict(http.cookies)
    http.post("sign-out")
    http.cookies.update(kept_cookies)
    assert not is_signed_in(http)


def test_the_command_revokes_one_persons_ways_in_and_prints_a_new_one(server, join):
    member, bystander = join(), join()
    leaked = server.link(member.user)
    result = CliRunner().invoke(app, ["user", "revoke", str(server.project.folder), member.user.name])
    assert not is_signed_in(member.http) and server.client().post(leaked).status_code == 410
    assert is_signed_in(bystander.http)
    member.http.post(result.stdout.strip())
    assert is_signed_in(member.http)


def test_people_sign_out_their_own_lost_laptop(server, join):
    member = join()
    lost, leaked = server.client(member.user), server.link(member.user)
    with open_socket(server, member.http) as socket:
        shown = run_page(socket, "account")
        assert "1 other sign-in and 1 unused link" in str(shown.elements)
        shown = run_page(socket, "account", button(shown, "Sign out my other browsers"))
        assert "0 other sign-ins and 0 unused links" in str(shown.elements)
    assert is_signed_in(member.http)
    assert not is_signed_in(lost) and server.client().post(leaked).status_code == 410


def test_a_lead_revokes_someone_whose_open_page_then_does_nothing(server, join):
    lead, member = join(Role.LEAD), join(Role.LEAD)
    with open_socket(server, lead.http) as socket, open_socket(server, member.http) as stolen:
        more_links = button(run_page(stolen, "account"), "Make a link for my other computer")
        run_page(socket, "people", button(run_page(socket, "people"), f"revoke-{member.user.id}"))
        shown = run_page(stolen, "account", more_links)
    assert [heading.body for heading in shown.of_kind("heading")] == ["You are not signed in"]
    assert people.ways_in(server.project, member.user) == (0, 0)
    assert is_signed_in(lead.http) and is_signed_in(server.client(member.user))


def test_a_page_that_reconnects_under_the_next_person_starts_afresh(server, join):
    first, second = join(), join()

    def session_of(member, former=""):
        with open_socket(server, member.http, subprotocols=["streamlit", "none", former or "none"]) as socket:
            return run_page(socket, "account").session_id

    begun = session_of(first)
    assert session_of(first, begun) == begun != session_of(second, begun)


def test_a_download_is_for_leads_and_ends_with_the_sign_in(server, join):
    lead = join(Role.LEAD)
    with open_socket(server, lead.http) as socket:
        shown = run_page(socket, "overview")
        download = shown.of_kind("download_button")[0]
        url = download_url(socket, shown, download)
        assert [member.http.get(url).status_code for member in (lead, join())] == [200, 403]
        people.revoke(server.project, lead.user.name)
        assert download_url(socket, shown, download) is None


def test_a_socket_carries_nothing_but_what_pages_ask(server, join):
    with open_socket(server, join().http) as socket:
        for unwanted in (BackMsg(set_run_on_save=True).SerializeToString(), b"\xff", "text"):
            socket.send(unwanted)
        socket.send(BackMsg(rerun_script={"page_name": "account"}).SerializeToString())
        first = ForwardMsg.FromString(socket.recv(timeout=120))
    assert first.HasField("new_session") and not first.new_session.initialize.session_status.run_on_save


def test_it_listens_on_loopback_unless_shared(server):
    alone = streamlit_config(Site(server.project, 8501, "https://debris.example.org/team/"))
    assert (alone["server.address"], alone["browser.gatherUsageStats"]) == ("127.0.0.1", False)
    assert alone["server.allowedHosts"] == ["localhost", "127.0.0.1", "debris.example.org"]
    shared = Site(server.project, 8501, "", ("192.0.2.7", "field-laptop"))
    assert (shared.bind_address, shared.direct_url) == ("0.0.0.0", "http://192.0.2.7:8501/")
    assert "field-laptop" in shared.allowed_hosts


def test_the_first_start_prints_a_leads_link(server):
    assert f"Sign in as a lead: http://localhost:{server.port}/invite/" in server.log.read_text()
