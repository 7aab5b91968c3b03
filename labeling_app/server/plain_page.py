"""The few pages that are served without Streamlit, to people who may not be signed in."""

from html import escape
from pathlib import Path
from string import Template

from starlette.responses import HTMLResponse

_PAGE = Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
# `debrislab demo` opens its link with this fragment, so that its user has nothing to press.
_FORM = Template(
    '<form method="post"><button autofocus>$label</button></form>'
    '<script>if (location.hash === "#now") {'
    'history.replaceState(null, "", location.pathname); document.forms[0].submit() }</script>'
)


def plain_page(status: int, title: str, text: str, button: str | None = None) -> HTMLResponse:
    """The button, if there is one, posts to the page's own address."""
    form = _FORM.substitute(label=escape(button)) if button else ""
    page = _PAGE.substitute(title=escape(title), text=escape(text), form=form)
    return HTMLResponse(page, status, headers={"Cache-Control": "no-store"})
