"""Inviting and disabling people."""

import streamlit as st

from db.tokens import INVITE_DAYS
from db.vocabulary import Role
from labeling_app.pages.layout import start_page
from labeling_app.pages.messages import showing_errors
from labeling_app.pages.visit import Visit
from labeling_app.workflows import people


def show_people(visit: Visit) -> None:
    start_page("People")
    with st.form("invite", clear_on_submit=True), st.container(horizontal=True, vertical_alignment="bottom"):
        name, role = st.text_input("Name"), st.selectbox("Role", Role, width=180)
        invited = st.form_submit_button("Invite", type="primary")
    if invited:
        with showing_errors():
            _show_link(visit, name, people.invite(visit.project, name, role))
    for person in people.list_people(visit.project):
        _show_person(visit, person)


def _show_link(visit: Visit, name: str, link: str) -> None:
    st.text(f"Send this link to {name}. It signs in once, within {INVITE_DAYS} days.")
    st.code(link, language=None, wrap_lines=True)
    if not (visit.site.public_url or visit.site.network_hosts):
        st.info("It works on this computer only. For teammates on others, serve with `--share`.")


def _show_person(visit: Visit, person: people.Person) -> None:
    user = person.user
    with st.container(border=True), showing_errors():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(user.name, width="stretch")
            st.caption(f"{user.role} · {person.votes:,} votes · {person.masks:,} masks", width="content")
            wants_link = st.button("New link", key=f"link-{user.id}", disabled=user.disabled)
            action = "Enable" if user.disabled else "Disable"
            if st.button(action, key=f"{action}-{user.id}", disabled=user.id == visit.user.id):
                people.set_disabled(visit.project, user.name, not user.disabled)
                st.rerun()
        if wants_link:
            _show_link(visit, user.name, people.new_link(visit.project, user.name))
