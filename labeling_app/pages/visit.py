"""Who is looking at a page, of which project."""

from dataclasses import dataclass, field
from html import escape
from typing import Any

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from consensus.classes import DEBRIS_CLASSES
from db.schema.tables import User
from debrislab.project.opening import OpenProject
from debrislab.team.people import signed_in_user
from labeling_app.server.site import Site

# The listeners outlive the page that adds them. The mark does not, and the editor's pages have none.
_RELOADS_FOR_THE_NEXT_PERSON = """<script>
window.watchesSignIn ??= ["focus", "visibilitychange"].map((type) => addEventListener(type, async () => {
  const mark = document.querySelector("[data-sign-in]")?.dataset;
  if (!mark || document.hidden) return;
  const reply = await fetch(mark.signIn, { headers: { "X-Debrislab-User": mark.user } }).catch(() => null);
  if ([401, 409].includes(reply?.status)) location.reload();
}));
</script>"""


@dataclass(frozen=True)
class Visit:
    site: Site
    user: User
    token: str = field(repr=False)
    """That of this browser's sign-in."""
    pages: dict[str, StreamlitPage] = field(default_factory=dict)
    """Those that this person has, by path."""

    @property
    def project(self) -> OpenProject:
        return self.site.project

    def component_data(self, **extra: Any) -> dict[str, Any]:
        """What each of our JavaScript components starts from."""
        return {
            "base": self.site.base,
            "project": self.project.uuid,
            "user": {"id": self.user.id, "name": self.user.name, "lead": self.user.is_lead},
            "classes": [vars(debris_class) for debris_class in DEBRIS_CLASSES],
            **extra,
        }


def require_visit(site: Site) -> Visit:
    """Asks the database on every run, since the socket's cookie is as old as the socket."""
    token = st.context.cookies.get(site.cookie_name, "")
    user = signed_in_user(site.project, token)
    if user is None:
        st.title("You are not signed in")
        st.write(
            "This page's sign-in has ended. Your unsent work is kept in this browser until you are back."
        )
        link_to(site, "sign-in", "Sign in")
        st.stop()
    st.session_state["project"] = site.project
    return Visit(site, user, token)


def visited_project() -> OpenProject:
    project: OpenProject = st.session_state["project"]
    return project


def watch_sign_in(visit: Visit) -> None:
    """A tab left behind on a shared computer may show an invite link. It goes when the tab is looked at."""
    address = escape(f"{visit.site.base}api/sign-in")
    mark = f'<span data-sign-in="{address}" data-user="{visit.user.id}"></span>'
    st.html(mark + _RELOADS_FOR_THE_NEXT_PERSON, unsafe_allow_javascript=True)


def link_to(site: Site, path: str, label: str) -> None:
    """To a page outside Streamlit, whose own links would open a second tab."""
    st.html(f'<a href="{escape(site.base + path)}" target="_self" style="color: inherit">{escape(label)}</a>')
