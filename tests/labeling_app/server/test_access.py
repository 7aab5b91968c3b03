import time

import pytest
from sqlalchemy import update
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from db.tables import Token
from db.vocabulary import Role
from labeling_app.server.app import streamlit_config
from labeling_app.server.site import Site
from labeling_app.workflows import people
from tests.projects import add_person

PATHS = [
    "",
    "review",
    "favicon.png",
    "_stcore/health",
    "_stcore/metrics",
    "_stcore/host-config",
    "media/x.png",
    "editor/main.js",
    "api/history",
    "api/tiles/1/image",
    "api/lead/exports/1",
    "sign-out",
    "invite/",
    "invite/x/y",
    "invite/x%2F..%2F..%2Ffavicon.png",
]


def open_socket(server, http, **options):
    cookies = {"Cookie": "; ".join(f"{name}={value}" for name, value in http.cookies.items())}
    with connect(
        f"ws://localhost:{server.port}/_stcore/stream", additional_headers=cookies, proxy=None, **options
    ):
        return True


@pytest.mark.parametrize("path", PATHS)
def test_nothing_is_served_to_someone_signed_out(server, path):
    assert server.client().get(path).status_code == 401


def test_the_socket_needs_a_sign_in_and_our_own_origin(server, join):
    http = join().http
    assert open_socket(server, http, origin=f"http://localhost:{server.port}")
    with pytest.raises(InvalidStatus):
        open_socket(server, server.client())
    with pytest.raises(InvalidStatus):
        open_socket(server, http, origin="http://localhost:1")


def test_an_invite_survives_a_preview_and_works_once(server):
    link = server.link(add_person(server.project, "<b>Bold</b>"))
    browser = server.client()
    assert "Welcome, &lt;b&gt;Bold&lt;/b&gt;" in server.client().get(link).text
    assert "HttpOnly" in browser.post(link).headers["set-cookie"]
    assert browser.get("").status_code == 200
    assert server.client().post(link).status_code == 410
    assert browser.get(link).headers["location"] == "/"


def test_an_invite_is_no_sign_in_and_is_not_stored(server):
    token = server.link(add_person(server.project, "Invited")).rpartition("/")[2]
    assert people.signed_in_user(server.project, token) is None
    assert not any(token.encode() in file.read_bytes() for file in server.project.folder.glob("*.sqlite*"))


def test_expiry_disabling_and_signing_out_each_end_a_sign_in(server, join):
    expired, disabled, leaving = join(), join(), join()
    with server.project.store.write() as session:
        session.execute(update(Token).where(Token.user_id == expired.user.id).values(expires_at=time.time()))
    people.set_disabled(server.project, disabled.user.name, True)
    kept_cookies = dict(leaving.http.cookies)
    leaving.http.post("sign-out")
    leaving.http.cookies.update(kept_cookies)
    for member in (expired, disabled, leaving):
        assert member.http.get("api/history").json()["error"] == "signed_out"


@pytest.mark.parametrize(
    "path", ["api/lead/exports/1", "media/x.png", "_stcore/metrics", "api/tasks/1?stage=correction"]
)
def test_a_leads_routes_are_closed_to_annotators(join, path):
    assert join().http.get(path).status_code == 403
    assert join(Role.LEAD).http.get(path).status_code in (200, 404)


def test_foreign_hosts_and_origins_are_refused(join):
    http = join().http
    assert http.get("", headers={"Host": "rebound.test"}).status_code == 400
    claim = {"stage": "vote", "count": 0}
    assert http.post("api/claims", json=claim).status_code == 200
    assert http.post("api/claims", json=claim, headers={"Origin": "http://elsewhere.test"}).status_code == 403


def test_a_tab_cannot_send_as_whoever_signed_in_after_it(join):
    first, second = join(), join()
    response = second.http.get("api/history", headers={"X-Debrislab-User": str(first.user.id)})
    assert (response.status_code, response.json()["error"]) == (409, "wrong_user")


def test_it_listens_on_loopback_unless_shared(server):
    alone = streamlit_config(Site(server.project, 8501, "https://debris.example.org/team/"))
    assert (alone["server.address"], alone["browser.gatherUsageStats"]) == ("127.0.0.1", False)
    assert alone["server.allowedHosts"] == ["localhost", "127.0.0.1", "debris.example.org"]
    shared = Site(server.project, 8501, "", ("192.0.2.7", "field-laptop"))
    assert (shared.bind_address, shared.direct_url) == ("0.0.0.0", "http://192.0.2.7:8501/")
    assert "field-laptop" in shared.allowed_hosts


def test_the_first_start_prints_a_leads_link(server):
    assert f"Sign in as a lead: http://localhost:{server.port}/invite/" in server.log.read_text()
