"""The few pages that are served without Streamlit, to people who may not be signed in."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse

from db.people.tokens import new_secret
from debrislab.team.passwords import SHORTEST
from labeling_app.server.site import Site

UNAVAILABLE = "The project's database can't be reached just now. Try again, and tell a lead if this lasts."

_TEMPLATES = Environment(loader=FileSystemLoader(Path(__file__).with_name("plain_pages")), autoescape=True)


def plain_page(status: int, title: str, text: str) -> HTMLResponse:
    return _page("frame", status, title=title, text=text)


def form_page(
    site: Site, asked: HTTPConnection, template: str, status: int = 200, /, **values: Any
) -> HTMLResponse:
    """It gives the browser a secret, by which a form that is sent twice is known to come from one browser."""
    page = _page(template, status, base=site.base, present=asked.state.user, shortest=SHORTEST, **values)
    if site.secret_cookie_name not in asked.cookies:
        page.set_cookie(site.secret_cookie_name, new_secret(), path=site.base, httponly=True)
    return page


def _page(template: str, status: int, /, **values: Any) -> HTMLResponse:
    page = _TEMPLATES.get_template(f"{template}.html").render(values)
    return HTMLResponse(page, status, headers={"Cache-Control": "no-store"})
