"""The frame of an ordinary page."""

import streamlit as st

from labeling_app.pages.messages import show_pending

_NARROW_MARGINS = (
    "<style>[data-testid=stMainBlockContainer] {padding: 4rem 3rem 3rem; max-width: 90rem}</style>"
)


def start_page(title: str) -> None:
    st.html(_NARROW_MARGINS)
    st.header(title, anchor=False)
    show_pending()
