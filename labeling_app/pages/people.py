"""The team: who is in it, how they agree, and how each of them works."""

import streamlit as st

from debrislab.team.report import team_report
from labeling_app.pages.layout import start_page
from labeling_app.pages.team.agreement import show_agreement
from labeling_app.pages.team.habits import show_habits
from labeling_app.pages.team.members import show_members
from labeling_app.pages.team.prelabels import show_prelabels
from labeling_app.pages.visit import Visit


def show_people(visit: Visit) -> None:
    start_page(visit, "People")
    report = team_report(visit.project)
    members, agreement, habits, prelabels = st.tabs(
        ["Team", "Agreement", "Habits", "Pre-labels"], key="people-tab"
    )
    with members:
        show_members(visit, report)
    with agreement:
        show_agreement(visit, report)
    with habits:
        show_habits(report)
    with prelabels:
        show_prelabels(report)
