"""The one gate that every request and websocket passes, Streamlit's own included."""

from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from labeling_app.server.api import error_response
from labeling_app.server.plain_page import plain_page
from labeling_app.server.site import Site
from labeling_app.workflows.people import signed_in_user

# Streamlit serves these to whoever asks, and only leads' pages use them.
LEAD_PATHS = ("media/", "_stcore/upload_file", "_stcore/metrics", "_stcore/agent", "api/lead/")
SAFE_HEADERS = {
    "Content-Security-Policy": "img-src 'self' data: blob:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self.app, self.site = app, site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SAFE_HEADERS)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else await self._refusal(HTTPConnection(scope))
        if refusal is None:
            await self.app(scope, receive, send_safely)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await refusal(scope, receive, send_safely)

    async def _refusal(self, connection: HTTPConnection) -> Response | None:
        site, host = self.site, connection.headers.get("host", "")
        if _host_name(host) not in site.allowed_hosts:
            return plain_page(
                400,
                "Unknown address",
                "This project is not served under this name. A lead can add it with --public-url.",
            )
        # Refused here, as Streamlit would look this computer up on the internet to judge a foreign origin.
        if connection.headers.get("origin") not in (
            None,
            f"http://{host}",
            f"https://{host}",
            site.public_origin,
        ):
            return error_response(403, "refused", "Requests from other sites are refused.")

        if not f"{connection.scope['path']}/".startswith(site.base):
            return plain_page(404, "Not here", f"This project is served under {site.base}.")
        path = connection.scope["path"][len(site.base) :]
        if connection.scope["type"] == "http" and _is_open(path):
            return None

        user = await run_in_threadpool(signed_in_user, site.project, connection.cookies.get(site.cookie_name))
        if user is None and path.startswith("api/"):
            return error_response(401, "signed_out", "You are signed out. Open a new invite link to go on.")
        if user is None:
            return plain_page(
                401,
                "You are not signed in",
                "Open the invite link that your lead sent you. If it has been used or has expired, ask for a "
                "new one. Unsent work is kept in this browser until you are back.",
            )
        if path.lstrip("/").startswith(LEAD_PATHS) and not user.is_lead:
            return error_response(403, "refused", "Only a lead can do this.")
        connection.state.user = user
        return None


def _is_open(path: str) -> bool:
    """Exactly the sign-in route: anything longer would fall through to Streamlit's files."""
    folder, _, token = path.partition("/")
    return folder == "invite" and bool(token) and "/" not in token


def _host_name(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
