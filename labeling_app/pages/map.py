"""An event's debris map: making it, looking at it, and taking it away."""

import streamlit as st

from db.schema.vocabulary import JobKind, JobState
from debrislab.jobs.control import recent_jobs
from debrislab.maps.events.inputs import PLAIN_IMAGES
from debrislab.project.status import project_flights, project_models
from labeling_app.pages.job_panel import show_job
from labeling_app.pages.layout import start_page
from labeling_app.pages.mapping.making import ask_which_map, offer_to_make
from labeling_app.pages.mapping.result import offer_files, show_result
from labeling_app.pages.visit import Visit


def show_map(visit: Visit) -> None:
    start_page(visit, "Map")
    flights, models = project_flights(visit.project), project_models(visit.project)
    if not flights:
        st.info(
            "There is no imagery yet. Add some, label a round and retrain; then the model can map it all."
        )
        return
    if not models:
        st.info("A map needs a model, and there is none yet. Retrain under Models, or import one there.")
        return
    last = next(iter(recent_jobs(visit.project, [JobKind.MAP])), None)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        flight, made = ask_which_map(visit, flights, models, last)
        event = flight.event
        wanted = offer_to_make(flight, made, last) if event.epsg else None
        # An event that was cut again, with a corrected CRS, no longer lies under its old map.
        if (summary := made.summary()) and summary["crs"] != f"EPSG:{event.epsg}":
            summary = None
        if summary:
            offer_files(visit, made)
    if event.epsg is None:
        st.info(PLAIN_IMAGES)
        return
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
