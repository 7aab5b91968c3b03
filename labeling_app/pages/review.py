"""The lead's review desk, whose code is in `labeling_app/editor/review`."""

import streamlit as st

from debrislab.project.status import project_events, project_flights, project_status
from debrislab.team.people import list_people
from labeling_app.pages.editor import show_editor
from labeling_app.pages.visit import Visit


def show_review(visit: Visit) -> None:
    project = visit.project
    flights = project_flights(project)
    several = len(flights) > len({flight.event_id for flight in flights})
    choices = {
        "events": [{"id": event.id, "name": event.name} for event in project_events(project)],
        "flights": [{"id": one.id, "name": f"{one.event.name}, {one.name}"} for one in flights if several],
        "people": [{"id": person.user.id, "name": person.user.name} for person in list_people(project)],
        "rounds": project_status(project).round,
    }
    show_editor(visit.component_data(mode="review", choices=choices, query=st.query_params.to_dict()))
