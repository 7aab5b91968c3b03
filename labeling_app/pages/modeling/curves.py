"""How a training run went."""

from collections.abc import Sequence

import altair as alt
import streamlit as st

from labeling_app.pages.charts import PAIR
from training.model_card import Validation

CURVES = {"train_loss": "Loss on train", "val_score": "Dice on val, mean of both densities"}


def show_curves(history: Sequence[Validation]) -> None:
    if not history:
        return
    points = alt.InlineData([validation.model_dump() for validation in history])
    for column, (field, title), colour in zip(st.columns(2), CURVES.items(), PAIR, strict=True):
        line = alt.Chart(points, title=title, height=200).mark_line(color=colour, point={"color": colour})
        column.altair_chart(
            line.encode(x="step:Q", y=alt.Y(f"{field}:Q", title=None), tooltip=["step:Q", f"{field}:Q"])
        )
