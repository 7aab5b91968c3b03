"""Whether pre-labels save time, and who merely accepts them."""

import streamlit as st

from debrislab.messages.counting import counted
from debrislab.team.prelabel_effect import Group
from debrislab.team.report import TeamReport
from labeling_app.pages.charts import named_bars
from labeling_app.pages.downloads import chart_heading

MEASURES = {
    "seconds": ("Seconds a mask", ".0f"),
    "Dice to the other painters": ("Agreement with the other painters", ".2f"),
    "Dice to the model": ("Closeness to the model", ".2f"),
}


def show_prelabels(report: TeamReport) -> None:
    effect = report.prelabels
    if not effect.tiles:
        st.info("After the first retrain, painters start from the model's mask. They are compared here.")
        return
    st.write(f"On the {counted(effect.tiles, 'tile')} painted both from the pre-label and from blank.")
    groups = [_row("With the pre-label", effect.with_prelabel), _row("From blank", effect.blank)]
    for column, (measure, (title, number_format)) in zip(
        st.columns(3, gap="large"), MEASURES.items(), strict=True
    ):
        with column:
            chart_heading(title, f"prelabels-{measure}", groups)
            st.altair_chart(named_bars(groups, [measure], number_format))
    people = [_row(report.names[user_id], group) for user_id, group in effect.by_person.items()]
    meaning = (
        "Unchanged counts only pre-labels that needed work: those that the blank painter's mask differs from."
    )
    chart_heading("Who accepts everything", "prelabels-by-person", people, meaning)
    st.altair_chart(named_bars(people, ["sent unchanged", "Dice to the model"], ".0%"))


def _row(name: str, group: Group) -> dict[str, object]:
    return {
        "name": name,
        "masks": len(group.paintings),
        "seconds": group.median_seconds,
        "Dice to the other painters": group.dice_to_others,
        "Dice to the model": group.dice_to_model,
        "sent unchanged": group.unchanged_share,
    }
