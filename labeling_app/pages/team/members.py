"""Inviting people, signing them out, disabling them, and leaving their work out."""

import streamlit as st

from db.people.tokens import INVITE_DAYS
from db.schema.vocabulary import Role
from debrislab.messages.counting import counted
from debrislab.team import people
from debrislab.team.leaving_out import foresee_left_out, set_left_out
from debrislab.team.report import TeamReport
from labeling_app.pages.downloads import offer_csv
from labeling_app.pages.messages import done, showing_errors
from labeling_app.pages.steps import Proposal, propose
from labeling_app.pages.visit import Visit
from labeling_app.wording.steps import forecast_in_words

REVOKING = (
    "After a lost laptop or a leaked link: signs them out everywhere and voids their links and password. "
    "They stay in the team, and need a new link. This browser stays signed in."
)
LEAVING_OUT = (
    "Their answers are kept but count for nothing, and they get no more tiles. Tiles that then lack answers "
    "go back in the queue; settled ones stay settled. Counting them again restores everything."
)
_INVITED = "link-of-the-invited"


def show_members(visit: Visit, report: TeamReport) -> None:
    with st.form("invite", clear_on_submit=True), st.container(horizontal=True, vertical_alignment="bottom"):
        name, role = st.text_input("Name"), st.selectbox("Role", Role, width=180)
        invited = st.form_submit_button("Invite", type="primary")
    with st.container():
        # A second Enter sends the form that the first has emptied.
        if invited and (name or _INVITED not in st.session_state):
            with showing_errors():
                st.session_state[_INVITED] = people.invite(visit.project, name, role)
        _show_link(visit, _INVITED)
    team = people.list_people(visit.project)
    for person in team:
        _show_person(visit, person, report.remarks(person.user.id))
    offer_csv("people", [person.as_row() for person in team])


def _show_link(visit: Visit, key: str) -> None:
    """Only its hash is stored, so it stays on the page, whatever is pressed, for as long as it works."""
    link = st.session_state.get(key)
    user = link and people.invited_user(visit.project, link.rpartition("/")[2])
    if not user:
        return
    st.text(f"Send this link to {user.name}. It signs in once, within {INVITE_DAYS} days.")
    st.code(link, language=None, wrap_lines=True)
    if not (visit.site.public_url or visit.site.network_hosts):
        st.info("It works on this computer only, until the project is served to your network.")


def _facts(person: people.Person) -> str:
    counts = {"vote": person.votes, "mask": person.masks, "sign-in": person.sign_ins}
    if person.unused_links:
        counts["unused link"] = person.unused_links
    facts = [person.user.role, *(counted(count, noun) for noun, count in counts.items())]
    return " · ".join([*facts, "password"] if person.user.password_hash else facts)


def _show_person(visit: Visit, person: people.Person, remarks: list[str]) -> None:
    user, project = person.user, visit.project
    badges = [f":orange-badge[{remark}]" for remark in remarks]
    badges += [
        f":gray-badge[{word}]"
        for word, on in (("disabled", user.disabled), ("left out", user.left_out))
        if on
    ]
    with st.container(border=True, key=f"person-{user.id}"), showing_errors():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(user.name)
            st.markdown(" ".join(badges), width="stretch")
            st.caption(_facts(person), width="content")
            wants_link = st.button("New link", key=f"link-{user.id}", disabled=user.disabled)
            if st.button("Revoke", key=f"revoke-{user.id}", help=REVOKING, disabled=user.disabled):
                people.revoke(project, user.name, spared=visit.token)
                done(f"Revoked the sign-ins, links and password of {user.name}. Make them a new link.")
            action = "Enable" if user.disabled else "Disable"
            if st.button(action, key=f"{action}-{user.id}", disabled=user.id == visit.user.id):
                people.set_disabled(project, user.name, not user.disabled)
                done(f"{action}d {user.name}.")
            action = "Count their work" if user.left_out else "Leave work out"
            if st.button(action, key=f"{action}-{user.id}", help=LEAVING_OUT):
                _offer_to_leave_out(visit, person)
        if wants_link:
            st.session_state[f"link-of-{user.id}"] = people.new_link(project, user.name)
        _show_link(visit, f"link-of-{user.id}")


def _offer_to_leave_out(visit: Visit, person: people.Person) -> None:
    name, left_out = person.user.name, not person.user.left_out

    def run() -> tuple[str, int | None]:
        step = set_left_out(visit.project, name, left_out, visit.user.id)
        return f"The work of {name} {'is left out' if left_out else 'counts again'}.", step

    forecast = foresee_left_out(visit.project, name, left_out)
    lines = [
        f"{name} has given {counted(person.votes, 'vote')} and {counted(person.masks, 'mask')}. "
        f"Merged again {'without' if left_out else 'with'} them: {counted(forecast.looked_at, 'tile')}. "
        "Settled tiles stay as they are.",
        *forecast_in_words(forecast),
    ]
    title, button = ("Leave this work out?", "Leave it out") if left_out else ("Count this work?", "Count it")
    propose(Proposal(title, lines, button, run))
