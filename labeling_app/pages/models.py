"""Retraining, and the models that it has made."""

import streamlit as st

from debrislab.jobs.control import MODEL_JOBS
from debrislab.project.status import project_models
from debrislab.rounds.training_run import TrainingRun
from labeling_app.pages.job_panel import is_live, show_job
from labeling_app.pages.layout import start_page
from labeling_app.pages.modeling.cards import show_cards
from labeling_app.pages.modeling.comparison import show_comparison
from labeling_app.pages.modeling.curves import show_curves
from labeling_app.pages.modeling.retraining import show_retraining
from labeling_app.pages.modeling.space import show_space
from labeling_app.pages.visit import Visit


def show_models(visit: Visit) -> None:
    start_page(visit, "Models")
    run = TrainingRun(visit.project)
    busy = is_live(show_job(visit, MODEL_JOBS, while_running=lambda: show_curves(run.history)))
    models = project_models(visit.project)
    retraining, cards, comparison, space = st.tabs(
        ["Retrain", "All models", "Compare", "Free space"], key="models-tab"
    )
    with retraining:
        show_retraining(visit, busy)
    for tab, show in ((cards, show_cards), (comparison, show_comparison), (space, show_space)):
        with tab:
            if models:
                show(visit, models, busy)
            else:
                st.info("There is no model yet. Label some tiles and retrain, or import the published one.")
