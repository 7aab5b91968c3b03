"""How masks are merged and when a tile is held, each with a preview before it is changed."""

from dataclasses import replace

import altair as alt
import streamlit as st

from consensus.classes import DEBRIS_CLASSES
from consensus.rules import RULES
from debrislab.messages.counting import counted
from debrislab.review.rule_previews import before_and_after, hold_curve, preview_rule
from labeling_app.pages.charts import PAIR, named_bars
from labeling_app.pages.downloads import chart_heading
from labeling_app.pages.layout import as_shown, start_page
from labeling_app.pages.messages import done, showing_errors
from labeling_app.pages.visit import Visit

TILES_SHOWN = 3


def show_rules(visit: Visit) -> None:
    start_page(visit, "Consensus")
    left, right = st.columns(2, gap="large")
    with left:
        _show_rule(visit)
    with right:
        _show_threshold(visit)


def _apply(visit: Visit, key: str, seen: object, chosen: object) -> None:
    with showing_errors(), st.spinner("Going through the painted tiles"):
        step = visit.project.change_settings(
            {"labeling": {key: chosen}}, seen={"labeling": {key: seen}}, lead_id=visit.user.id
        )
        done("Changed. Tiles that a lead has settled keep their masks.", step)


def _show_rule(visit: Visit) -> None:
    current = as_shown("use-rule", visit.project.settings.labeling.rule)
    st.subheader("Rule", anchor=False)
    meanings = [rule.meaning for rule in RULES.values()]
    chosen = st.radio(
        "Pick one to see what it would change", RULES, list(RULES).index(current), captions=meanings
    )
    if chosen == current:
        return
    change = preview_rule(visit.project, chosen)
    st.write(
        f"It would change {len(change.changed_shares):,} of {counted(change.tiles, 'merged mask')}, "
        f"and turn {counted(change.labels_flipped, 'tile')} from positive to negative or back."
    )
    if st.button(f"Use {chosen}", type="primary", key="use-rule"):
        _apply(visit, "rule", current, chosen)
    if not change.changed_shares:
        return
    rows = [
        {
            "name": kind.name,
            current: int(change.pixels_before[kind.value]),
            chosen: int(change.pixels_after[kind.value]),
        }
        for kind in DEBRIS_CLASSES
    ]
    chart_heading("Pixels marked", "rule-change", rows)
    st.altair_chart(named_bars(rows, [current, chosen]))
    st.markdown("**The tiles that change most**")
    for pictures in before_and_after(visit.project, chosen, change.most_changed(TILES_SHOWN)):
        for column, picture, rule in zip(st.columns(2), pictures, (current, chosen), strict=True):
            column.image(picture, caption=rule, width="stretch")


def _show_threshold(visit: Visit) -> None:
    current = as_shown("use-threshold", visit.project.settings.labeling.as_rules().hold)
    st.subheader("Hold threshold", anchor=False)
    percent = st.slider(
        "Hold a tile when more than this share of its debris is disputed",
        0,
        100,
        round(100 * current.share_of_debris),
        step=5,
        format="%d%%",
    )
    chosen, curve = replace(current, share_of_debris=percent / 100), hold_curve(visit.project)
    if curve.disputes:
        st.write(f"That holds {curve.held(chosen):,} of {counted(len(curve.disputes), 'unsettled tile')}.")
        rows = [
            {"threshold": share, "tiles held": held} for share, held in curve.by_threshold(current).items()
        ]
        chart_heading("Tiles held at each threshold", "hold-thresholds", rows)
        st.altair_chart(
            alt.Chart(alt.InlineData(rows), height=240)
            .mark_bar()
            .encode(
                x=alt.X(
                    "threshold:O", title=None, axis=alt.Axis(format=".0%", labelAngle=0, labelOverlap=True)
                ),
                y=alt.Y("tiles held:Q", axis=alt.Axis(tickMinStep=1)),
                color=alt.when(threshold=chosen.share_of_debris)
                .then(alt.value(PAIR[1]))
                .otherwise(alt.value(PAIR[0])),
                tooltip=[alt.Tooltip("threshold:Q", format=".0%"), "tiles held:Q"],
            )
        )
    else:
        st.info("Once tiles are painted, this shows how many each threshold would hold.")
    if percent != round(100 * current.share_of_debris) and st.button(
        f"Use {percent}%", type="primary", key="use-threshold"
    ):
        _apply(visit, "hold_share_of_debris", current.share_of_debris, chosen.share_of_debris)
