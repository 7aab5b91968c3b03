"""An event's debris map: making it, looking at it, and taking it away."""

import streamlit as st

from db.schema.vocabulary import JobKind, JobState
from debrislab.jobs.control import recent_jobs
from debrislab.maps.events.inputs import PLAIN_IMAGES
from debrislab.maps.events.results import EventMap
from debrislab.messages.counting import named_models
from debrislab.project.status import project_flights, project_models
from labeling_app.pages.job_panel import show_job
from labeling_app.pages.layout import start_page
from labeling_app.pages.mapping.making import ask_which_flight, ask_which_map, offer_to_make
from labeling_app.pages.mapping.result import offer_files, show_result
from labeling_app.pages.mapping.totals import show_totals
from labeling_app.pages.visit import Visit


def show_map(visit: Visit) -> None:
    start_page(visit, "Map")
    flights, models = project_flights(visit.project), project_models(visit.project)
    if not flights:
        st.info(
            "There is no imagery yet. Add some, label a round and retrain; then the model can map it all."
        )
        return
    last = next(iter(recent_jobs(visit.project, [JobKind.MAP])), None)
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    with bar:
        flight = ask_which_flight(flights, last)
    if flight.event.epsg is None:
        st.info(PLAIN_IMAGES)
        return
    if not models:
        st.info("A map needs a model, and there is none yet. Retrain under Models, or import one there.")
        show_totals(visit, flight, None)
        return
    with bar:
        made = ask_which_map(visit, flight, models, last)
        wanted = offer_to_make(flight, made, last)
        # An event that was cut again, with a corrected CRS, no longer lies under its old map.
        if (summary := made.summary()) and summary["crs"] != f"EPSG:{flight.event.epsg}":
            summary = None
        if summary:
            offer_files(visit, made)
    with st.container():
        if wanted:
            wanted.start(visit)
        # The map itself tells of a job that went well.
        if last and last.state is not JobState.DONE:
            show_job(visit, [JobKind.MAP])
    if summary:
        show_result(visit, flight, made, summary)
    else:
        st.caption(
            "The model maps all of the flight's imagery, and people's labels replace its answer on complete "
            "tiles. You can leave this page meanwhile, and a cancelled map goes on from where it stopped."
        )
        if others := [model.id for model in models if EventMap(visit.project, flight.id, model.id).summary()]:
            st.caption(f"A map of this flight has been made with {named_models(sorted(others))}.")
        show_totals(visit, flight, None)
