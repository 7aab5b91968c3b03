"""The socket that the server listens on."""

import socket

import pytest
import uvicorn

from consensus.errors import DebrislabError
from labeling_app.server import app
from labeling_app.server.site import Site
from tests.serving import free_port


@pytest.fixture(autouse=True)
def _streamlit_is_left_as_it_is(monkeypatch):
    monkeypatch.setattr(app, "load_config_options", lambda options: None)


def test_a_connection_sends_each_small_write_at_once(server, monkeypatch):
    site, no_delay = Site(server.project, free_port(), ""), []

    def accept_one(_uvicorn, sockets):
        with socket.create_connection(("127.0.0.1", site.port)), sockets[0].accept()[0] as accepted:
            no_delay.append(accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY))

    monkeypatch.setattr(uvicorn.Server, "run", accept_one)
    app.serve(site, lambda: None)
    assert len(no_delay) == 1 and no_delay[0]


def test_a_port_in_use_is_refused_in_words(server):
    with pytest.raises(DebrislabError, match=f"Port {server.port} can't be used: address already in use"):
        app.serve(Site(server.project, server.port, ""), lambda: None)
