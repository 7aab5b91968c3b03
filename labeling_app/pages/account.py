"""One's own sign-in."""

from html import escape

import streamlit as st

from labeling_app.pages.layout import start_page
from labeling_app.pages.messages import done
from labeling_app.pages.visit import Visit
from labeling_app.workflows import people
from labeling_app.workflows.wording import counted


def show_account(visit: Visit) -> None:
    start_page(visit, "Account")
    st.text(f"You are signed in as {visit.user.name} ({visit.user.role}).")
    if st.button("Make a link for my other computer"):
        st.code(people.new_link(visit.project, visit.user.name), language=None, wrap_lines=True)
        st.caption("Whoever opens it first is signed in as you.")
    sign_ins, links = people.ways_in(visit.project, visit.user)
    st.write(f"You have {counted(sign_ins - 1, 'other sign-in')} and {counted(links, 'unused link')}.")
    meaning = "After a lost laptop, or a link that others may have seen. It voids your unused links too."
    if st.button("Sign out my other browsers", help=meaning):
        people.revoke(visit.project, visit.user.name, spared=visit.token)
        done("Only this browser is signed in as you now, and your links are void.")
    # A link of Streamlit's would open a second tab.
    st.html(f'<a href="{escape(visit.site.base)}sign-out" target="_self">Sign out</a>')
