"""Each model's card."""

from collections.abc import Sequence

import streamlit as st

from db.schema.tables import Model
from db.schema.vocabulary import Split
from debrislab import load_model
from debrislab.jobs.control import start_job
from debrislab.jobs.requests import Export, Promote, Score
from debrislab.messages.counting import counted
from debrislab.rounds.held_out_scores import HeldOutScore, scores_on_test, usable_tiles
from debrislab.rounds.model_files import was_moved_away
from labeling_app.pages.job_panel import start_and_follow
from labeling_app.pages.messages import showing_errors
from labeling_app.pages.modeling.curves import show_curves
from labeling_app.pages.modeling.trend import show_trend
from labeling_app.pages.visit import Visit
from labeling_app.wording.models import role_of
from training.model_card import ModelCard


def show_cards(visit: Visit, models: Sequence[Model], busy: bool) -> None:
    current_id = next((model.id for model in models if model.is_current), 0)
    scores = scores_on_test(visit.project, [model.id for model in models])
    show_trend(visit, models, scores.keys(), busy)
    test_tiles, _ = usable_tiles(visit.project, Split.TEST)
    for model in models:
        with st.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                role = role_of(model, models)
                badge = f" :green-badge[{role}]" if role else ""
                st.markdown(f"**Model {model.id}**, from round {model.round_id}{badge}", width="stretch")
                action = "Roll back to it" if model.id < current_id else "Promote"
                if not model.is_current and st.button(action, key=f"promote-{model.id}", disabled=busy):
                    start_and_follow(visit, Promote(model_id=model.id))
            _show_test_score(visit, model, scores.get(model.id), test_tiles, busy)
            st.text(f"At the time: {model.verdict}")
            with st.expander("Data, settings and scores"), showing_errors():
                _show_card(model, load_model(visit.project.folder / model.folder).card)
                _offer_training_set(visit, model)


def _show_test_score(visit: Visit, model: Model, score: HeldOutScore | None, tiles: int, busy: bool) -> None:
    if score:
        st.text(str(score))
    if (score.tiles if score else 0) < tiles:
        label = f"Score on today's {counted(tiles, 'test tile')}"
        if st.button(label, key=f"test-{model.id}", disabled=busy):
            start_and_follow(visit, Score(model_ids=[model.id], on_test=True))


def _offer_training_set(visit: Visit, model: Model) -> None:
    if was_moved_away(visit.project.folder, model):
        st.text("Its training set has been moved out of the project.")
    elif model.dataset_folder and st.button("Export its training set", key=f"training-set-{model.id}"):
        start_job(visit.project, Export(model_id=model.id))
        st.switch_page(visit.pages["transfer"])


def _show_card(model: Model, card: ModelCard) -> None:
    lines = [f"Backbone {card.backbone}, saved in {model.folder}.", *card.notes]
    if data := card.dataset:
        lines.append(
            f"Trained on {data.train_tiles:,} tiles ({data.train_positives:,} with debris)"
            + (f", and chosen on {data.val_tiles:,} ({data.val_positives:,})." if data.val_tiles else ".")
        )
    if card.weighing:
        lines.append(str(card.weighing))
    st.text("\n".join(lines))
    show_curves(card.history)
    scores = card.val_scores.model_dump() if card.val_scores else None
    st.json({"scores on val": scores, "settings": card.settings.model_dump(mode="json")}, expanded=True)
