"""Dice from one model to the next. Val and test grow with every round, so only shared tiles count."""

from collections.abc import Collection, Sequence

import altair as alt
import streamlit as st

from db.schema.tables import Model
from db.schema.vocabulary import Split
from debrislab.jobs.requests import Score
from debrislab.messages.counting import counted
from debrislab.rounds.model_comparison import Comparison, compare_models
from labeling_app.pages.charts import PAIR
from labeling_app.pages.downloads import Rows, chart_heading
from labeling_app.pages.job_panel import start_and_follow
from labeling_app.pages.visit import Visit


def show_trend(visit: Visit, models: Sequence[Model], tested: Collection[int], busy: bool) -> None:
    """On test tiles if two of the models share any with debris, else on val."""
    validated = [model.id for model in models if model.val_dice is not None]
    for split, model_ids in ((Split.TEST, sorted(tested)), (Split.VAL, sorted(validated))):
        if len(model_ids) < 2:
            continue
        comparison = compare_models(visit.project, model_ids, split)
        if comparison.scores[0].positives:
            _draw(model_ids, comparison)
            label = f"Score all on today's {counted(comparison.complete_tiles, f'{split} tile')}"
            if len(comparison.tile_ids) < comparison.complete_tiles and st.button(label, disabled=busy):
                start_and_follow(visit, Score(model_ids=model_ids, on_test=split is Split.TEST))
            return


def _draw(model_ids: Sequence[int], comparison: Comparison) -> None:
    rows: Rows = [
        {"model": model_id, "Dice": score.dice, "lower": lower, "upper": upper}
        for model_id, score in zip(model_ids, comparison.scores, strict=True)
        for lower, upper in [score.interval or (None, None)]
    ]
    first = comparison.scores[0]
    caption = f"Of any debris, all on the same {counted(first.tiles, f'{first.split} tile')}"
    caption += ", which helped to choose them. " if first.split is Split.VAL else ". "
    caption += (
        "Lines are 95% intervals." if first.interval else "Debris lies in too few places for intervals."
    )
    chart_heading("Dice by model", "dice-by-model", rows, caption)
    chart = alt.Chart(alt.InlineData(rows), height=220).encode(
        x=alt.X("model:O", axis=alt.Axis(labelAngle=0))
    )
    points = chart.mark_point(color=PAIR[0], size=80, filled=True, opacity=1).encode(
        y=alt.Y("Dice:Q", title="Dice", scale=alt.Scale(domain=[0, 1])),
        tooltip=["model:N", alt.Tooltip("Dice:Q", format=".3f")],
    )
    st.altair_chart(points + chart.mark_rule(color=PAIR[0]).encode(y="lower:Q", y2="upper:Q"))
