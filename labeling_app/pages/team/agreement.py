"""Agreement over the team, and between each two people."""

import altair as alt
import streamlit as st

from debrislab.team.report import TeamReport
from labeling_app.pages.downloads import Rows, chart_heading, offer_csv
from labeling_app.pages.visit import Visit

CELL_PIXELS = 64


def show_agreement(visit: Visit, report: TeamReport) -> None:
    left, right = st.columns([1, 2], gap="large")
    with left:
        alphas = {"votes": report.vote_alpha, "masks": report.mask_alpha}
        for answers, alpha in alphas.items():
            st.metric(f"Agreement on {answers}", None if alpha is None else f"{alpha:.2f}", border=True)
        st.caption("Krippendorff's alpha: 1 is perfect, 0 is chance. For masks it is ordinal, over pixels.")
        offer_csv("agreement", [{"answers": answers, "alpha": alpha} for answers, alpha in alphas.items()])
    with right:
        if any(pair.dice is not None for pair in report.pairs.values()):
            _show_matrix(visit, report)
        else:
            st.info("Once two people have painted the same tile, their agreement shows here.")


def _show_matrix(visit: Visit, report: TeamReport) -> None:
    names = report.names
    rows = [
        {
            "one": names[one],
            "other": names[other],
            "dice": pair.dice,
            "tiles": pair.tiles,
            "ids": f"{one},{other}",
        }
        for ids, pair in report.pairs.items()
        for one, other in (ids, ids[::-1])
        if pair.dice is not None
    ]
    chart_heading(
        "Dice between each two people", "pairs", rows, "Click a cell to review the tiles behind it."
    )
    clicked = st.altair_chart(_matrix(rows), on_select="rerun", width="content").selection.get("pair")
    if clicked:
        st.switch_page(visit.pages["review"], query_params={"shelf": "all", "people": clicked[0]["ids"]})


def _matrix(rows: Rows) -> alt.LayerChart | alt.FacetChart:
    axes = alt.Chart(alt.InlineData(list(rows))).encode(
        x=alt.X("other:N", title=None, axis=alt.Axis(labelAngle=-30, labelOverlap=False, labelLimit=160)),
        y=alt.Y("one:N", title=None, axis=alt.Axis(labelLimit=180)),
        tooltip=["one:N", "other:N", alt.Tooltip("dice:Q", format=".2f"), "tiles:Q"],
    )
    cells = axes.mark_rect(cursor="pointer", cornerRadius=4).encode(
        color=alt.Color(
            "dice:Q", scale=alt.Scale(domain=[0, 1], range=["#e69f00", "#f4f4f4", "#56b4e9"]), legend=None
        )
    )
    figures = axes.mark_text(color="#111", fontSize=14, cursor="pointer").encode(
        text=alt.Text("dice:Q", format=".2f")
    )
    size = alt.Step(CELL_PIXELS)
    return alt.layer(cells.add_params(alt.selection_point("pair", fields=["ids"])), figures).properties(
        width=size, height=size, autosize=alt.AutoSizeParams(type="pad")
    )
