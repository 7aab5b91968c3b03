"""The limits that docs/serving.md states."""

import json
import socket
from contextlib import ExitStack

import anyio
import httpx
import pytest
from limits import RateLimitItemPerHour
from starlette.applications import Starlette
from starlette.middleware import Middleware
from streamlit.proto.BackMsg_pb2 import BackMsg
from websockets.exceptions import ConnectionClosed

from labeling_app.server import guard, throttle
from labeling_app.server.app import all_routes
from labeling_app.server.site import Site
from tests.labeling_app.server.page_socket import open_socket
from tests.projects import add_person

CLAIM_NOTHING = {"stage": "vote", "count": 0}


@pytest.fixture
def gate(server):
    """Our routes behind the gate, in this process, where limits can be lowered. All share one address."""
    site = Site(server.project, server.port, "")
    app = Starlette(routes=all_routes(site), middleware=[Middleware(guard.Guard, site=site)])

    def client(member=None):
        known = {"cookies": member.http.cookies, "headers": member.http.headers} if member else {}
        return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url=server.direct_url, **known)

    return client


async def statuses(http, count):
    return [(await http.get("api/history")).status_code for _ in range(count)]


def test_one_person_is_told_to_wait_and_the_others_go_on(gate, join, monkeypatch):
    monkeypatch.setattr(throttle, "PER_PERSON", RateLimitItemPerHour(3))
    hasty, other = gate(join()), gate(join())

    async def ask():
        assert await statuses(hasty, 4) == [200, 200, 200, 429]
        assert 3000 < int((await hasty.get("sign-out")).headers["Retry-After"]) <= 3600
        assert await statuses(other, 3) == [200] * 3

    anyio.run(ask)


def test_strangers_lock_out_neither_the_team_nor_someone_invited(server, gate, join, monkeypatch):
    monkeypatch.setattr(throttle, "ALL_SIGNED_OUT", RateLimitItemPerHour(3))
    stranger, member, newcomer = gate(), gate(join()), gate()
    link = server.link(add_person(server.project, "Arrives in a flood"))

    async def ask():
        assert await statuses(stranger, 4) == [401, 401, 401, 429]
        assert (await stranger.get("api/history")).json()["error"] == "signed_out"
        assert "Retry-After" in (await stranger.post("invite/guess")).headers
        assert await statuses(member, 4) == [200] * 4
        assert [(await newcomer.request(method, link)).status_code for method in ("GET", "POST")] == [
            200,
            303,
        ]
        assert (await newcomer.get("sign-out")).status_code == 200

    anyio.run(ask)


def test_a_body_that_stalls_is_given_up(gate, join, monkeypatch):
    monkeypatch.setattr(guard, "STALLED_BODY_SECONDS", 0.01)

    async def half_a_body():
        yield b'{"stage": '
        await anyio.sleep_forever()

    async def ask():
        with anyio.fail_after(60):
            return await gate(join()).post("api/claims", content=half_a_body())

    assert anyio.run(ask).status_code == 400


def begin_post(server, member, path, length):
    """Sends the headers alone, and gives the status that the server answers them with."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    [(name, token)] = member.http.cookies.items()
    lines = [f"POST /{path} HTTP/1.1", "Host: localhost", f"Cookie: {name}={token}", "Expect: 100-continue"]
    lines += [f"X-Debrislab-User: {member.user.id}", f"Content-Length: {length}", "", ""]
    connection.sendall("\r\n".join(lines).encode())
    return connection, int(connection.recv(4096).split()[1])


def test_one_person_has_only_so_many_bodies_under_way(server, join):
    member, other = join(), join()
    with ExitStack() as held:
        for expected in [100] * 16 + [429]:
            connection, status = begin_post(server, member, "api/answers", 1000)
            held.enter_context(connection)
            assert status == expected
        assert other.http.post("api/claims", json=CLAIM_NOTHING).status_code == 200
        assert member.http.get("api/history").status_code == 200


@pytest.mark.parametrize(("path", "most"), [("api/claims", 128 * 2**10), ("api/answers", 8 * 2**20)])
def test_a_body_past_its_limit_is_refused_unread(server, join, path, most):
    member = join()
    for length, expected in ((most, 100), (most + 1, 413)):
        connection, status = begin_post(server, member, path, length)
        connection.close()
        assert status == expected


def test_a_body_that_names_no_length_is_cut_off_at_the_limit(join):
    assert join().http.post("api/claims", content=iter([b" " * 2**16] * 3)).status_code == 413


@pytest.mark.parametrize(("depth", "status"), [(190, 200), (210, 400), (60_000, 400)])
def test_nesting_is_bounded(join, depth, status):
    body = json.dumps({**CLAIM_NOTHING, "more": None}).replace("null", "[" * depth + "]" * depth)
    assert join().http.post("api/claims", content=body).status_code == status


def test_a_few_bytes_cannot_ask_for_many_masks(join):
    mask = {"id": "0" * 32, "kind": "mask", "tile": 1, "runs": [0, 1024]}
    response = join().http.post("api/answers", json={"answers": [mask] * 11})
    assert response.status_code == 400 and "at most 10 masks" in response.json()["message"]


def test_a_socket_that_sends_too_much_is_closed(server, join):
    with open_socket(server, join().http) as page, pytest.raises(ConnectionClosed, match="1009"):
        page.send(BackMsg(rerun_script={"query_string": "x" * 2_000_000}).SerializeToString())
        page.recv(timeout=60)


def test_guesses_at_a_name_run_out_even_when_sent_together_and_a_link_still_works(
    server, gate, join, monkeypatch
):
    monkeypatch.setattr(throttle, "GUESSES_AT_A_NAME", RateLimitItemPerHour(2))
    member, other, answers = join(), join(), []
    for one in (member, other):
        assert one.http.post("password", data={"password": "four blue herons"}).status_code == 303

    async def guess(name, password):
        answers.append((await gate().post("sign-in", data={"name": name, "password": password})).status_code)

    async def ask():
        async with anyio.create_task_group() as together:
            for name in (member.user.name, member.user.name.upper(), f" {member.user.name}"):
                together.start_soon(guess, name, "wrong")
        assert sorted(answers) == [422, 422, 429]
        await guess(member.user.name, "four blue herons")
        change = {"present": "four blue herons", "password": "five grey gulls"}
        assert (await gate(member).post("password", data=change)).status_code == answers[-1] == 429
        assert (await gate().post(server.link(member.user))).status_code == 303
        for password in ("wrong", "four blue herons", "wrong"):  # A right one starts the count again.
            await guess(other.user.name, password)
        assert answers[-3:] == [422, 303, 422]

    anyio.run(ask)
