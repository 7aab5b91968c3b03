"""The frame of an ordinary page."""

from typing import TypeVar

import streamlit as st

from labeling_app.pages.steps import show_pending
from labeling_app.pages.visit import Visit, watch_sign_in

Value = TypeVar("Value")

_NARROW_MARGINS = (
    "<style>[data-testid=stMainBlockContainer] {padding: 4rem 3rem 3rem; max-width: 90rem}</style>"
)
# Streamlit would run the page again for the second click, and drop what the first had to say.
_ONE_PRESS_A_DOUBLE_CLICK = """<script>
window.dropsSecondClicks ??= !addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest?.(".stButton, .stFormSubmitButton")) {
    event.stopImmediatePropagation();
    event.preventDefault();
  }
}, true);
</script>"""


def start_page(visit: Visit, title: str) -> None:
    st.html(_NARROW_MARGINS)
    with st.container(gap=None):
        st.header(title, anchor=False)
        st.html(_ONE_PRESS_A_DOUBLE_CLICK, unsafe_allow_javascript=True)
        watch_sign_in(visit)
    show_pending(visit)


def as_shown(key: str, today: Value) -> Value:
    """What the page showed when the button `key` was pressed, and `today` until it is.

    Streamlit runs the page again for the press, which would otherwise act on what nobody has seen.
    """
    if not st.session_state.get(key) or f"{key}-shown" not in st.session_state:
        st.session_state[f"{key}-shown"] = today
    shown: Value = st.session_state[f"{key}-shown"]
    return shown
