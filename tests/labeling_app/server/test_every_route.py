"""Who gets through to each route and page, ours and Streamlit's. A new one fails until it has its row."""

import re
from unittest.mock import MagicMock

import pytest
from starlette.routing import Mount, WebSocketRoute
from streamlit.testing.v1.util import patch_config_options
from streamlit.web.server.starlette.starlette_app import create_streamlit_routes
from websockets.exceptions import InvalidStatus

from db.schema.vocabulary import Role
from debrislab.team import people
from labeling_app.pages.navigation import HOME, PAGES
from labeling_app.server.app import all_routes, streamlit_config
from labeling_app.server.editor_files import editor_path
from labeling_app.server.site import Site
from tests.labeling_app.server.page_socket import open_socket, run_page

ANYONE, TEAM, LEADS, NOBODY = "anyone", "the team", "leads", "nobody"
SOCKET = "SOCKET /_stcore/stream"
ROUTES = {
    "GET /invite/{token}": ANYONE,
    "POST /invite/{token}": ANYONE,
    "GET /sign-in": ANYONE,
    "POST /sign-in": ANYONE,
    "GET /password": TEAM,
    "POST /password": TEAM,
    "GET /api/sign-in": TEAM,
    "GET /sign-out": TEAM,
    "POST /sign-out": TEAM,
    f"GET /{editor_path()}/{{file}}": TEAM,
    "POST /api/claims": TEAM,
    "POST /api/answers": TEAM,
    "PUT /api/drafts/{tile}": TEAM,
    "GET /api/tasks/{tile}": TEAM,
    "GET /api/progress": TEAM,
    "GET /api/history": TEAM,
    "GET /api/history/{tile}/thumbnail": TEAM,
    "GET /api/guidelines": TEAM,
    "GET /api/tiles/{tile}/image": TEAM,
    "GET /api/tiles/{tile}/before": TEAM,
    "GET /api/tiles/{tile}/click-grid": TEAM,
    "GET /api/tiles/{tile}/superpixels": TEAM,
    "POST /api/tiles/{tile}/scribbles": TEAM,
    "POST /api/lead/queue": LEADS,
    "GET /api/lead/tiles/{tile}": LEADS,
    "GET /api/lead/tiles/{tile}/thumbnail": LEADS,
    "POST /api/lead/orders": LEADS,
    "POST /api/lead/steps/{step}/undo": LEADS,
    "PUT /api/lead/uploads": LEADS,
    "PUT /api/lead/label-uploads": LEADS,
    "GET /api/lead/exports/{job}": LEADS,
    "GET /api/lead/backups/{name}": LEADS,
    "GET /api/lead/maps/{flight}/{model}/files/{name}": LEADS,
    "GET /api/lead/maps/{flight}/{model}/overview": LEADS,
    "GET /api/lead/maps/{flight}/{model}/roads": LEADS,
    "GET /api/lead/maps/{flight}/{model}/offsets": LEADS,
    "GET /api/lead/maps/{flight}/{model}/imagery/{column}/{row}": LEADS,
    "GET /api/lead/maps/{flight}/{model}/marks/{column}/{row}": LEADS,
    "GET /api/lead/maps/{flight}/tiles/{column}/{row}": LEADS,
    # Streamlit's own. The first is its files, and its empty page at any other address.
    "GET /{file}": TEAM,
    SOCKET: TEAM,
    "GET /_stcore/health": TEAM,
    "OPTIONS /_stcore/health": TEAM,
    "GET /_stcore/host-config": TEAM,
    "GET /media/{file_id}": LEADS,
    "OPTIONS /media/{file_id}": LEADS,
    "PUT /_stcore/upload_file/{session_id}/{file_id}": LEADS,
    "DELETE /_stcore/upload_file/{session_id}/{file_id}": LEADS,
    "OPTIONS /_stcore/upload_file/{session_id}/{file_id}": LEADS,
    "GET /_stcore/metrics": NOBODY,
    "OPTIONS /_stcore/metrics": NOBODY,
    "GET /_stcore/bidi-components/{path}": NOBODY,
    "OPTIONS /_stcore/bidi-components/{path}": NOBODY,
    "GET /component/{path}": NOBODY,
    "OPTIONS /component/{path}": NOBODY,
    "GET /auth/login": NOBODY,
    "GET /auth/logout": NOBODY,
    "GET /oauth2callback": NOBODY,
    **{
        f"{method} /_stcore/agent/{name}": NOBODY
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
        for name in ("interact", "openapi.json", "mcp")
    },
}
TEAM_PAGES = {"label", "account"}
LEAD_PAGES = {
    *("overview", "review", "people", "consensus", "models", "map"),
    *("imagery", "events", "pool", "guidelines", "transfer", "history", "backup", "settings"),
}
# The gate's own answers. Any other below 500 comes from the route, which was thus reached.
REFUSALS = {
    "signed out": (401, "invite link"),
    "not a lead": (403, "Only a lead can do this"),
    "closed": (404, "Nothing is served here"),
    "foreign origin": (403, "other sites"),
    "foreign host": (400, "Unknown address"),
    "someone else's tab": (409, "wrong_user"),
}


def served_routes(site):
    with patch_config_options(streamlit_config(site)):
        routes = [*all_routes(site), *create_streamlit_routes(MagicMock())]
    for route in routes:
        if isinstance(route, Mount):
            yield f"GET {route.path}/{{file}}"
        elif isinstance(route, WebSocketRoute):
            yield f"SOCKET {route.path}"
        else:
            yield from (f"{method} {route.path_format}" for method in route.methods - {"HEAD"})


def outcome(http, route, part="1", **headers):
    method, path = route.split()
    response = http.request(method, re.sub(r"\{\w+\}", part, path), headers=headers)
    assert response.status_code < 500 and response.status_code != 429, route
    for name, (status, words) in REFUSALS.items():
        if response.status_code == status and words in response.text:
            return name
    return "reached"


def outcomes(http, **options):
    # Signing out comes last, for it works.
    in_order = sorted(ROUTES.keys() - {SOCKET}, key=lambda route: route == "POST /sign-out")
    return {route: outcome(http, route, **options) for route in in_order}


def expected(rule):
    return {route: rule(route, audience) for route, audience in ROUTES.items() if route != SOCKET}


def test_the_tables_hold_every_route_and_page(server):
    assert set(served_routes(Site(server.project, server.port, ""))) == set(ROUTES)
    assert set(PAGES) == TEAM_PAGES | LEAD_PAGES


@pytest.mark.parametrize("who", ["signed out", "disabled", "revoked"])
def test_outsiders_reach_no_route_and_so_no_page(server, join, who):
    http = server.client()
    if who != "signed out":
        former = join(Role.LEAD)
        http = former.http
        if who == "disabled":
            people.set_disabled(server.project, former.user.name, True)
        else:
            people.revoke(server.project, former.user.name)
    assert outcomes(http) == expected(lambda _, audience: "reached" if audience == ANYONE else "signed out")
    assert {outcome(http, f"GET /{path}") for path in PAGES} == {"signed out"}
    with pytest.raises(InvalidStatus):
        open_socket(server, http)


@pytest.mark.parametrize(
    ("role", "on_leads_routes"), [(Role.ANNOTATOR, "not a lead"), (Role.LEAD, "reached")]
)
def test_members_reach_their_own_routes_only(join, role, on_leads_routes):
    by_audience = {ANYONE: "reached", TEAM: "reached", LEADS: on_leads_routes, NOBODY: "closed"}
    assert outcomes(join(role).http) == expected(lambda _, audience: by_audience[audience])


def test_a_lead_is_served_every_page(server, join):
    with open_socket(server, join(Role.LEAD).http) as socket:
        for path in TEAM_PAGES | LEAD_PAGES:
            shown = run_page(socket, path)
            assert shown.path == ("" if path == HOME else path)
            assert shown.elements and not shown.of_kind("exception"), path


def test_an_annotator_who_asks_for_a_leads_page_gets_their_own(server, join):
    with open_socket(server, join().http) as socket:
        for path in TEAM_PAGES | LEAD_PAGES:
            shown = run_page(socket, path)
            assert shown.path == (path if path in TEAM_PAGES else "label")
            assert shown.offered == {"", *TEAM_PAGES}


def test_no_route_answers_another_site_or_under_another_name(server, join):
    http = join(Role.LEAD).http
    assert set(outcomes(http, Origin="http://localhost:1").values()) == {"foreign origin"}
    assert set(outcomes(http, Host="rebound.test").values()) == {"foreign host"}
    with open_socket(server, http, origin=f"http://localhost:{server.port}"):
        pass
    for origin in ("http://localhost:1", "null"):
        with pytest.raises(InvalidStatus):
            open_socket(server, http, origin=origin)


def test_nothing_is_stored_for_a_tab_that_names_someone_else(join):
    other, http = join(), join(Role.LEAD).http
    writing = [route for route in ROUTES if re.match("(POST|PUT) /api/", route)]
    named = {"X-Debrislab-User": str(other.user.id)}
    assert {outcome(http, route, **named) for route in writing} == {"someone else's tab"}


@pytest.mark.parametrize("part", ["9" * 300, "9" * 5000, "%00", "..%5C..%5Cdebrislab.toml"], ids=range(4))
def test_no_odd_part_of_a_path_breaks_a_route_or_reaches_a_file(join, part):
    http = join(Role.LEAD).http
    for method, path in (route.split() for route in ROUTES if "{" in route):
        response = http.request(method, re.sub(r"\{\w+\}", part, path))
        assert response.status_code < 500 and "format_version" not in response.text, path


@pytest.mark.parametrize("path", ["invite/", "invite/x/y", "invite/x%2F..%2F..%2Ffavicon.png"])
def test_the_invite_route_opens_nothing_beside_it(server, path):
    assert server.client().get(path).status_code == 401


@pytest.mark.parametrize("path", ["invite/x", "sign-in"])
def test_a_stranger_gets_through_with_no_other_method(server, path):
    assert {server.client().request(method, path).status_code for method in ("PUT", "OPTIONS")} == {401}
