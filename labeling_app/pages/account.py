"""One's own sign-in."""

from html import escape

import streamlit as st

from labeling_app.pages.layout import start_page
from labeling_app.pages.visit import Visit
from labeling_app.workflows.people import new_link


def show_account(visit: Visit) -> None:
    start_page("Account")
    st.text(f"You are signed in as {visit.user.name} ({visit.user.role}).")
    if st.button("Make a link for my other computer"):
        st.code(new_link(visit.project, visit.user.name), language=None, wrap_lines=True)
        st.caption("Whoever opens it first is signed in as you.")
    # A link of Streamlit's would open a second tab.
    st.html(f'<a href="{escape(visit.site.base)}sign-out" target="_self">Sign out</a>')
