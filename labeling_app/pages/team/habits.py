"""Each annotator against the others' consensus, the clock and the gold tiles."""

import streamlit as st

from db.schema.vocabulary import Stage
from debrislab.team.report import PersonReport, TeamReport
from labeling_app.pages.charts import named_bars
from labeling_app.pages.downloads import chart_heading

# Title, what it means, its measures, and their number format.
CHARTS = {
    "over-and-under": (
        "Over- and under-labeling",
        "The share of their marks that the others didn't make, and of the others' marks that they missed.",
        ["extra", "missed"],
        ".0%",
    ),
    "low-and-high": (
        "Low against high",
        "Where they and the others saw debris, how often they chose the other density.",
        ["low called high", "high called low"],
        ".0%",
    ),
    "mask-pace": ("Seconds a mask", "The median, without idle time.", ["seconds a mask"], ".0f"),
    "vote-pace": ("Seconds a vote", "The median, without idle time.", ["seconds a vote"], ".1f"),
    "dice-to-others": ("Dice against the others", "Of any debris, where the others agree.", ["Dice"], ".2f"),
    "gold": ("On unseen gold tiles", "Against the leads' own answers.", ["right votes", "mask Dice"], ".0%"),
}
BEYOND_CHECKS = (
    "They get no further checks: a check is a gold tile that they have never met, and a team that is just "
    "large enough meets every tile. Label a few fresh tiles yourself, then settle them under Review, "
    "Unfinished, and make them gold before the others come to them."
)


def show_habits(report: TeamReport) -> None:
    rows = [_row(person) for person in report.people if person.tendency.tiles or person.median_seconds]
    if not rows:
        st.info("Nobody has labelled yet. Invite people under Team, and their habits will show here.")
        return
    columns = st.columns(2, gap="large")
    for place, (name, (title, meaning, measures, number_format)) in enumerate(CHARTS.items()):
        with columns[place % 2]:
            chart_heading(title, name, rows, meaning)
            if any(row[measure] is not None for row in rows for measure in measures):
                st.altair_chart(named_bars(rows, measures, number_format))
            elif name == "gold" and not report.gold_tiles:
                st.info(
                    "There are no gold tiles. Under Review, list the settled tiles and mark some as gold."
                )
            else:
                st.info("Not enough answers yet.")
            if name == "gold" and report.gold_tiles and report.beyond_checks:
                st.text(f"No gold tile is new to {', '.join(user.name for user in report.beyond_checks)}.")
                st.caption(BEYOND_CHECKS)


def _row(person: PersonReport) -> dict[str, object]:
    tendency = person.tendency
    (right_votes, gold_votes), (gold_dice, gold_masks) = (
        person.gold.get(stage, (None, 0)) for stage in (Stage.VOTE, Stage.MASK)
    )
    return {
        "name": person.user.name,
        "leaning": tendency.leaning,
        "tiles compared": tendency.tiles,
        "Dice": tendency.dice,
        "extra": tendency.extra_share,
        "missed": tendency.missed_share,
        "low called high": tendency.low_as_high_share,
        "high called low": tendency.high_as_low_share,
        "seconds a vote": person.median_seconds.get(Stage.VOTE),
        "seconds a mask": person.median_seconds.get(Stage.MASK),
        "gold votes": gold_votes,
        "right votes": right_votes,
        "gold masks": gold_masks,
        "mask Dice": gold_dice,
    }
