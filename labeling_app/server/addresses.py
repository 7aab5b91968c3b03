"""Refusing what was not meant for this project: another host's requests, and another site's."""

from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import Response

from labeling_app.server.api import error_response
from labeling_app.server.plain_page import plain_page
from labeling_app.server.site import Site

MAX_PATH_LENGTH = 2000


def misaddressed(site: Site, connection: HTTPConnection) -> Response | None:
    host, path = connection.headers.get("host", ""), connection.scope["path"]
    if _host_name(host) not in site.allowed_hosts:
        text = (
            "This project is not served under this name. Whoever runs the server can make it the public URL."
        )
        return plain_page(400, "Unknown address", text)
    # Refused here, as Streamlit would look this computer up on the internet to judge a foreign origin.
    if connection.headers.get("origin") not in (
        None,
        f"http://{host}",
        f"https://{host}",
        site.public_origin,
    ):
        return error_response(403, "refused", "Requests from other sites are refused.")
    if len(path) > MAX_PATH_LENGTH:
        return error_response(414, "refused", f"A path has at most {MAX_PATH_LENGTH:,} characters.")
    if not f"{path}/".startswith(site.base):
        return plain_page(404, "Not here", f"This project is served under {site.base}.")
    return None


def _host_name(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
