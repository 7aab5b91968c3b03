"""The one gate that every request and websocket passes, Streamlit's own included."""

from collections.abc import Callable

import anyio
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from consensus.errors import StoreUnavailable
from db.schema.tables import User
from debrislab.project.opening import OpenProject
from debrislab.team.people import invited_user, signed_in_user
from labeling_app.server.addresses import misaddressed
from labeling_app.server.api import error_response
from labeling_app.server.page_socket import screened
from labeling_app.server.plain_page import UNAVAILABLE, form_page, plain_page
from labeling_app.server.site import Site
from labeling_app.server.throttle import Held, Throttle

# Streamlit serves these to whoever asks. Only leads' pages use the first kind, and nothing uses the second.
LEAD_PATHS = ("api/lead/", "media/", "_stcore/upload_file")
CLOSED_PATHS = ("_stcore/metrics", "_stcore/agent", "_stcore/bidi-", "component/", "auth/", "oauth2callback")
SAFE_HEADERS = {
    "Content-Security-Policy": "img-src 'self' data: blob:; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
STALLED_BODY_SECONDS = 120
LOOKUP_THREADS = 4
SOCKET_OWNER = "X-Debrislab-Socket-Owner"
"""Streamlit gives a socket that reconnects its old session only if this header is as it was."""


class Guard:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self.app, self.site = app, site
        self._throttle = Throttle()
        # Threads of their own, so that strangers take none from people's answers.
        self._lookups = anyio.CapacityLimiter(LOOKUP_THREADS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in SAFE_HEADERS.items():
                    MutableHeaders(scope=message).append(name, value)
            await send(message)

        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        connection, held = HTTPConnection(scope), _what_it_holds(scope)
        refusal = misaddressed(self.site, connection) or await self._refusal(connection, held)
        if refusal and held == "socket":
            return await send({"type": "websocket.close", "code": 1008})
        if refusal:
            return await refusal(scope, receive, send_safely)
        if held == "socket":
            MutableHeaders(scope=scope)[SOCKET_OWNER] = str(connection.state.user.id)
            receive = screened(receive, lambda: self._may_go_on(connection))
        elif held == "body":
            receive = _unless_stalled(receive)
        with self._throttle.holding(connection.state.asker, held):
            return await self.app(scope, receive, send_safely)

    async def _refusal(self, connection: HTTPConnection, held: Held) -> Response | None:
        path = connection.scope["path"][len(self.site.base) :]
        invite = None if held == "socket" else _invite_in(path)
        try:
            user = await self._look_up(signed_in_user, connection.cookies.get(self.site.cookie_name))
            asker = await self._look_up(invited_user, invite) or user
        except StoreUnavailable:
            return _refuse(path, 503, "unavailable", "Not available", UNAVAILABLE)
        connection.state.user, connection.state.asker = user, asker
        is_door = connection.scope.get("method") in ("GET", "HEAD", "POST") and (invite or path == "sign-in")
        # Whatever else a stranger asks for is refused, and so holds nothing.
        if seconds := await self._throttle.seconds_to_wait(asker, held if asker or is_door else "nothing"):
            # After a restore the whole team is signed out at once, and each must still learn that.
            code, title = ("too_many", "Please wait") if asker else ("signed_out", "You are not signed in")
            response = _refuse(path, 429, code, title, f"Too many requests. Try again in {seconds} s.")
            response.headers["Retry-After"] = str(seconds)
            return response
        if is_door:
            return None
        if user is None and path.startswith("api/"):
            return error_response(401, "signed_out", "Sign in with your password, or open a new invite link.")
        if user is None:
            return form_page(self.site, connection, "sign_in", 401, title="You are not signed in")
        if path.startswith(CLOSED_PATHS):
            return error_response(404, "refused", "Nothing is served here.")
        if path.startswith(LEAD_PATHS) and not user.is_lead:
            return error_response(403, "refused", "Only a lead can do this.")
        return None

    async def _look_up(
        self, holder: Callable[[OpenProject, str], User | None], token: str | None
    ) -> User | None:
        if not token:
            return None
        return await anyio.to_thread.run_sync(holder, self.site.project, token, limiter=self._lookups)

    async def _may_go_on(self, socket: HTTPConnection) -> bool:
        """A socket's messages count as requests. They can't be refused, so they are made to wait."""
        await anyio.sleep(await self._throttle.seconds_to_wait(socket.state.user))
        return await self._look_up(signed_in_user, socket.cookies.get(self.site.cookie_name)) is not None


def _what_it_holds(scope: Scope) -> Held:
    if scope["type"] == "websocket":
        return "socket"
    return "nothing" if scope["method"] in ("GET", "HEAD") else "body"


def _invite_in(path: str) -> str | None:
    """Exactly the sign-in route: anything longer would fall through to Streamlit's files."""
    folder, _, token = path.partition("/")
    return token if folder == "invite" and "/" not in token else None


def _refuse(path: str, status: int, code: str, title: str, text: str) -> Response:
    return error_response(status, code, text) if path.startswith("api/") else plain_page(status, title, text)


def _unless_stalled(receive: Receive) -> Receive:
    """A laptop that leaves the network in the middle of a body never says so."""
    is_whole = False

    async def patiently() -> Message:
        nonlocal is_whole
        with anyio.move_on_after(None if is_whole else STALLED_BODY_SECONDS):
            message = await receive()
            is_whole = not message.get("more_body")
            return message
        return {"type": "http.disconnect"}

    return patiently
