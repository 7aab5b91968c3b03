"""Putting the server together and running it."""

import gc
import os
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from starlette.routing import BaseRoute
from streamlit.web.bootstrap import load_config_options

from consensus.errors import DebrislabError
from labeling_app.pages.navigation import show_app
from labeling_app.server.assist_routes import assist_routes
from labeling_app.server.backup_routes import backup_routes
from labeling_app.server.editor_files import editor_files
from labeling_app.server.guard import SOCKET_OWNER, Guard
from labeling_app.server.labeling_routes import labeling_routes
from labeling_app.server.map_routes import map_routes
from labeling_app.server.review_routes import review_routes
from labeling_app.server.sign_in_routes import sign_in_routes
from labeling_app.server.site import Site
from labeling_app.server.transfer_routes import transfer_routes

MAX_SOCKET_MESSAGE_MB = 32  # The socket takes in this much before the limit on widgets' state is checked.
SOCKET_PING_SECONDS = 30


def all_routes(site: Site) -> list[BaseRoute]:
    return [
        *sign_in_routes(site),
        *labeling_routes(site),
        *assist_routes(site),
        *review_routes(site),
        *transfer_routes(site),
        *map_routes(site),
        *backup_routes(site),
        editor_files(site),
    ]


def streamlit_config(site: Site) -> dict[str, Any]:
    return {
        "server.address": site.bind_address,
        "server.port": site.port,
        "server.baseUrlPath": site.base.strip("/"),
        "server.allowedHosts": list(site.allowed_hosts),
        "server.corsAllowedOrigins": [site.public_origin] if site.public_origin else [],
        "server.trustedUserHeaders": {SOCKET_OWNER: "id"},
        "server.headless": True,
        "server.fileWatcherType": "none",
        "server.enableAgentApi": False,
        "server.enableStaticServing": False,
        "server.maxMessageSize": MAX_SOCKET_MESSAGE_MB,
        "server.maxWidgetStateSize": 2,
        "browser.gatherUsageStats": False,
        "logger.level": "warning",
        "client.allowedOrigins": [],  # By default, Streamlit's cloud may steer a page by messages.
        "client.toolbarMode": "minimal",
        "client.showErrorDetails": "none",
        "client.showErrorLinks": False,
        "client.disableDataExport": True,  # Our own downloads are safe to open in a spreadsheet.
        "theme.light.primaryColor": "#0f766e",
        "theme.dark.primaryColor": "#14a394",
    }


def listen(site: Site) -> socket.socket:
    """Not Streamlit's own socket, on which a small reply's body waits 40 ms for the ACK of its headers."""
    try:
        listener = socket.create_server((site.bind_address, site.port))
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise DebrislabError(
            f"Port {site.port} can't be used: {reason}. Choose another with --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # Each connection inherits it.
    return listener


def serve(site: Site, when_ready: Callable[[], None]) -> None:
    """Blocks until the server is stopped."""

    def pages() -> None:
        show_app(site)

    @asynccontextmanager
    async def lifespan(_app: st.App) -> AsyncIterator[None]:
        # Streamlit collects garbage after every run of a page, and everyone's answers wait meanwhile.
        gc.freeze()
        when_ready()
        yield

    app = st.App(pages, lifespan=lifespan, routes=all_routes(site), middleware=[Middleware(Guard, site=site)])
    load_config_options(streamlit_config(site))
    config = uvicorn.Config(
        app,
        log_level="warning",
        use_colors=False,
        access_log=False,  # It would hold invite links.
        ws_max_size=MAX_SOCKET_MESSAGE_MB * 10**6,
        ws_ping_interval=SOCKET_PING_SECONDS,
        ws_ping_timeout=SOCKET_PING_SECONDS,
        ws_per_message_deflate=False,
    )
    with listen(site) as listener:
        uvicorn.Server(config).run([listener])
