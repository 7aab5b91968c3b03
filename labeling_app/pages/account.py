"""One's own sign-in."""

import streamlit as st

from debrislab.messages.counting import counted
from debrislab.team import people
from labeling_app.pages.layout import start_page
from labeling_app.pages.messages import done
from labeling_app.pages.visit import Visit, link_to


def show_account(visit: Visit) -> None:
    user, has_password = visit.user, visit.user.password_hash is not None
    if st.query_params.pop("password", None) and has_password:
        done("Saved your password.")
    start_page(visit, "Account")
    st.text(f"You are signed in as {user.name} ({user.role}).")
    link_to(visit.site, "sign-out", "Sign out, or hand this computer to someone else")

    st.subheader("Password", anchor=False)
    if has_password:
        st.write("You have one. With it and your name you can sign in on any computer.")
    else:
        st.write(
            "You have none. Choose one if anyone else uses this computer, to get back in after their turn."
        )
    link_to(visit.site, "password", "Change my password" if has_password else "Choose a password")

    st.subheader("Other computers", anchor=False)
    # A link can replace a password, so one made at a sign-in that was left open would get round it.
    if not has_password and st.button("Make a link for my other computer"):
        st.code(people.new_link(visit.project, user.name), language=None, wrap_lines=True)
        st.caption("Whoever opens it first is signed in as you.")
    sign_ins, links = people.ways_in(visit.project, user)
    st.write(f"You have {counted(sign_ins - 1, 'other sign-in')} and {counted(links, 'unused link')}.")
    meaning = "After a lost laptop, or a link that others may have seen. It voids your unused links too."
    if st.button("Sign out my other browsers", help=meaning):
        people.sign_out_elsewhere(visit.project, user, spared=visit.token)
        advice = " If a lost computer remembers your password, change that too." if has_password else ""
        done(f"Only this browser is signed in as you now, and your links are void.{advice}")
