"""Messages that may hold users' text. Streamlit's alerts render Markdown, so these use `st.text`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import streamlit as st

from consensus.errors import DebrislabError
from debrislab.messages.browser import for_browser
from labeling_app.pages.visit import visited_project

_PENDING = "pending_message"


def show_outcome(
    text: str, *, failed: bool = False, partly: bool = False, heading: str | None = None
) -> None:
    colour, icon = ("red", "error") if failed else ("green", "check_circle")
    if partly:
        colour, icon = "orange", "warning"
    with st.container(border=True, gap="xsmall"):
        st.markdown(f":{colour}[:material/{icon}: **{heading or ('Not done' if failed else 'Done')}**]")
        st.text(in_page_words(text))


def in_page_words(message: str) -> str:
    """For whatever was written outside the pages: an error, a job's outcome or log, a map's notes."""
    return for_browser(visited_project(), message)


@contextmanager
def showing_errors() -> Iterator[None]:
    """A refusal is shown in place, and the page goes on."""
    try:
        yield
    except DebrislabError as error:
        show_outcome(error.as_written, failed=True)


def done(text: str, step: int | None = None) -> NoReturn:
    """Draws the page again, with what has changed, and says `text` on it. A `step` gets an Undo button."""
    st.session_state[_PENDING] = text, step
    st.rerun()


def take_pending() -> tuple[str, int | None] | None:
    pending: tuple[str, int | None] | None = st.session_state.pop(_PENDING, None)
    return pending
