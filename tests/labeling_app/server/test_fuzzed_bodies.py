"""Requests that are nearly right, and wholly wrong: none breaks a route, and a refused one stores nothing."""

import copy
import json
import sqlite3
import uuid
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from db.schema.vocabulary import Role
from debrislab.project.opening import DATABASE_FILE
from debrislab.team import people
from tests.labeling_app.server.test_every_route import ROUTES
from tests.projects import basis_of, claim, view_of, vote

EDGES = [
    0,
    -1,
    3,
    255,
    256,
    2**24,
    2**31,
    2**53,
    2**63,
    2**64,
    1e308,
    "",
    "\0",
    "\ud800",
    "1",
    "mask",
    "undo",
]
SCALARS = (
    st.sampled_from(EDGES) | st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
)
ANY_JSON = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=5,
)
RUNS = [0, 500, 1, 24, 2, 500]


def bodies(project, lead):
    """Right ones, by route."""
    tile, ticket = lead.tile, lead.ticket

    def answers(kind, **fields):
        return {"answers": [{"id": uuid.uuid4().hex, "kind": kind, "tile": tile, "seconds": 2, **fields}]}

    def orders(action, **fields):
        return {"orders": [{"tile": tile, "basis": basis_of(project, tile), "action": action, **fields}]}

    def seen(stage):
        """Always of one shape, as Hypothesis needs."""
        view = view_of(project, lead.user, tile, stage)
        return {"revisions": ["unknown", *view.revisions][-1:], "vote": view.vote}

    draft = {"stage": "mask", "runs": RUNS, "seconds": 1, "version": lead.version, "ticket": ticket}
    return {
        "POST /api/claims": lambda: [{"stage": "mask", "count": 0, "have": [tile]}],
        "POST /api/answers": lambda: [
            answers("vote", positive=True, based_on=seen("vote")),
            answers("mask", runs=RUNS, ticket=ticket, based_on=seen("mask"), draft_version=lead.version),
            answers("correction", runs=RUNS, basis=basis_of(project, tile)),
            answers("skip", stage="mask"),
            answers("flag", reason="blur", note="Hazy"),
            answers("unflag"),
        ],
        "PUT /api/drafts/{tile}": lambda: [{**draft, "runs": [1, 1024], "based_on": seen("mask")}],
        "POST /api/tiles/{tile}/scribbles": lambda: [{"runs": [0, 20, 255, 984, 1, 20]}],
        "POST /api/lead/queue": lambda: [
            {"shelf": "all", "event": 1, "round": 1, "people": [lead.user.id], "kind": "flagged", "count": 5}
        ],
        "POST /api/lead/orders": lambda: [
            orders("regions", runs=RUNS, people=[lead.user.id], comment="Seen")
        ],
    }


JSON_ROUTES = [
    route
    for route in ROUTES
    if route.startswith(("POST /api", "PUT /api")) and not any(word in route for word in ("uploads", "undo"))
]


@pytest.fixture(scope="module")
def lead(server, join):
    """With a tile of their own, to vote on, paint and settle."""
    member = join(Role.LEAD)
    [member.tile] = claim(server.project, member.user, "vote")
    vote(server.project, member.user, member.tile, True)
    tasks = member.http.post("api/claims", json={"stage": "mask", "count": 48}).json()["tasks"]
    [member.ticket] = [task["ticket"] for task in tasks if task["tile"] == member.tile]
    member.version = 0
    yield member
    people.set_disabled(server.project, member.user.name, True)  # Frees their claims.


@pytest.fixture(scope="module")
def version_of_database(server):
    """SQLite counts the commits of other connections that changed something."""
    with closing(sqlite3.connect(server.project.folder / DATABASE_FILE)) as connection:
        yield lambda: connection.execute("PRAGMA data_version").fetchone()


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def damaged(draw, body):
    body, harm = (
        copy.deepcopy(body),
        draw(st.sampled_from(["replace", "replace", "replace", "drop", "bytes"])),
    )
    parent, key = draw(st.sampled_from(list(places(body))))
    if harm == "replace":
        parent[key] = draw(SCALARS | ANY_JSON)
    elif harm == "drop":
        del parent[key]
    text = json.dumps(body).encode()
    if harm != "bytes":
        return text
    start = draw(st.integers(0, len(text)))
    return text[:start] + draw(st.binary(max_size=4)) + text[start + draw(st.integers(0, 9)) :]


def send(lead, route, content):
    method, path = route.split()
    return lead.http.request(method, path.format(tile=lead.tile), content=content)


@pytest.mark.parametrize("route", JSON_ROUTES)
def test_undamaged_they_are_taken(server, lead, version_of_database, route):
    before = version_of_database()
    for place in range(len(bodies(server.project, lead)[route]())):
        response = send(lead, route, json.dumps(bodies(server.project, lead)[route]()[place]))
        assert response.status_code == 200 and not response.json().get("refused"), response.text
    assert (version_of_database() == before) == route.endswith(("scribbles", "queue"))
    lead.version = lead.http.get(f"api/tasks/{lead.tile}?stage=mask").json()["draft_version"]


@pytest.mark.parametrize("route", JSON_ROUTES)
@settings(max_examples=35)
@given(data=st.data())
def test_a_damaged_body_is_taken_or_refused_with_nothing_stored(
    server, lead, version_of_database, route, data
):
    body = data.draw(st.sampled_from(bodies(server.project, lead)[route]()))
    before = version_of_database()
    response = send(lead, route, damaged(data.draw, body))
    assert response.status_code in (200, 400, 403, 404, 409, 422)
    reply = response.json()
    lead.version = reply.get("rival", reply).get("version", lead.version)
    if response.status_code != 200 or reply.get("refused"):
        assert version_of_database() == before and (reply.get("message") or reply["refused"])
