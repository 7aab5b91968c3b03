"""Two models on the same val tiles, worst tiles first."""

from collections.abc import Sequence

import streamlit as st

from db.schema.tables import Model
from debrislab.jobs.requests import Score
from debrislab.messages.counting import counted
from debrislab.rounds.model_comparison import DICE_OF, compare_models, side_by_side
from labeling_app.pages.charts import named_bars
from labeling_app.pages.downloads import chart_heading
from labeling_app.pages.job_panel import start_and_follow
from labeling_app.pages.visit import Visit

WORST_TILES = 6


def show_comparison(visit: Visit, models: Sequence[Model], busy: bool) -> None:
    ids = {f"Model {model.id}": model.id for model in models}
    with st.container(horizontal=True):
        first = st.selectbox("Worst tiles of", ids, width=220)
        second = st.selectbox("Beside", ids, min(1, len(ids) - 1), width=220)
    names = list(dict.fromkeys([first, second]))
    model_ids = [ids[name] for name in names]
    comparison = compare_models(visit.project, model_ids)
    covered, complete = len(comparison.tile_ids), comparison.complete_tiles
    if not complete:
        st.info("Models are compared on complete val tiles, and there are none yet.")
        return
    today, who = counted(complete, "complete val tile"), "both models" if names[1:] else "this model"
    if covered == complete:
        st.caption(f"This covers all of today's {today}, against their labels as they are now.")
    else:
        if covered:
            st.warning(
                f"This covers only {covered:,} of today's {today}, against their labels as they are now. "
                f"The others have not been scored by {who}."
            )
        else:
            st.info(f"None of today's {today} has been scored by {who}.")
        if st.button(f"Score on today's {counted(complete, 'val tile')}", disabled=busy):
            start_and_follow(visit, Score(model_ids=model_ids))
    if not covered:
        return

    scores = dict(zip(names, comparison.scores, strict=True))
    st.text("\n".join(f"{name}: {score}" for name, score in scores.items()))
    rows = [
        {"name": title, **{name: score.dice_of(classes) for name, score in scores.items()}}
        for title, classes in DICE_OF.items()
    ]
    chart_heading(
        f"Dice on the same {counted(covered, 'val tile')}",
        "model-comparison",
        rows,
        "Val helps to choose models, so they may score lower on other ground.",
    )
    st.altair_chart(named_bars(rows, names, ".2f"))
    for tile_name, pictures in side_by_side(
        visit.project, comparison.worst_tiles(WORST_TILES), model_ids
    ).items():
        st.text(tile_name)
        for column, picture, caption in zip(
            st.columns(4), pictures, ["Image", "Label", *names], strict=False
        ):
            column.image(picture, caption=caption, width="stretch")
