"""The lead's first page: where the work stands, and what to do next."""

from collections import Counter
from dataclasses import asdict
from functools import partial
from urllib.parse import parse_qsl

import streamlit as st

from db.schema.vocabulary import TileState
from debrislab.demo.project import is_whole_demo
from debrislab.messages.counting import counted
from debrislab.project.milestones import project_milestones
from debrislab.project.status import Status, flight_map, project_flights, project_status, tiles_by_round
from debrislab.project.work_left import hours_left
from debrislab.review.settling import carry_out, plan_finishing
from labeling_app.pages.charts import progress_bars, tile_map
from labeling_app.pages.downloads import Rows, chart_heading
from labeling_app.pages.layout import start_page
from labeling_app.pages.starting.demo import show_demo
from labeling_app.pages.starting.stops import show_first_steps
from labeling_app.pages.starting.weights import show_missing_weights
from labeling_app.pages.steps import Proposal, propose
from labeling_app.pages.visit import Visit
from labeling_app.wording.first_steps import first_steps
from labeling_app.wording.next_steps import next_steps
from labeling_app.wording.results import staffing_warning

ROUNDS_SHOWN = 12


def show_overview(visit: Visit) -> None:
    status = project_status(visit.project)
    start_page(visit, f"Round {status.round}")
    with st.container():
        _show_the_way(visit, status)
    if not status.count():
        _show_next_steps(visit, status)
        return
    left, right = st.columns([6, 5], gap="large")
    with left:
        _show_next_steps(visit, status)
        _show_figures(visit, status)
        _show_progress(
            "stage", [{"stage": s.value, "state": s.value, "tiles": status.count(state=s)} for s in TileState]
        )
        _show_rounds(visit, status)
    with right:
        _show_map(visit)
        _show_progress("event", _tiles_by_event(visit, status))


def _show_the_way(visit: Visit, status: Status) -> None:
    if is_whole_demo(visit.project):
        show_demo(visit)
        return
    so_far = project_milestones(visit.project, status)
    if steps := first_steps(so_far):
        show_first_steps(visit, steps)
    if not so_far.has_weights:
        show_missing_weights(visit)


def _show_next_steps(visit: Visit, status: Status) -> None:
    with st.container(border=True, gap="xsmall"):
        st.caption("Next")
        for place, step in enumerate(next_steps(visit.project, status)):
            label = step.advice if place else f"**{step.advice}**"
            path, _, query = step.page.partition("?")
            st.page_link(
                visit.pages[path],
                label=label,
                query_params=dict(parse_qsl(query)),
                icon=":material/arrow_forward:",
            )
    if warning := staffing_warning(status):
        st.warning(warning)
    if status.unfinished and st.button("Finish tiles with the answers they have …"):
        _offer_to_finish(visit)


def _offer_to_finish(visit: Visit) -> None:
    plan = plan_finishing(visit.project)
    if not plan.orders:
        st.info("No unfinished tile has a vote or mask to be finished with.")
        return

    def run() -> tuple[str, int | None]:
        outcome = carry_out(visit.project, visit.user, plan.orders)
        changed = f" Left as they are, having changed meanwhile: {len(outcome.refused):,}."
        return (
            f"Finished {counted(len(outcome.done), 'tile')}.{changed if outcome.refused else ''}",
            outcome.step,
        )

    needed, tiles = visit.project.settings.labeling.annotators_per_tile, counted(len(plan.orders), "tile")
    lines = [
        f"With {had} of {needed} answers: {counted(count, 'tile')}."
        for had, count in sorted(plan.by_answers.items())
    ]
    lines.append(
        f"To be complete: {len(plan.orders) - plan.to_be_held:,}. To be held for you: {plan.to_be_held:,}."
    )
    if plan.unpainted:
        lines.append(f"Left in the queue, with a vote for debris but no mask: {plan.unpainted:,}.")
    propose(Proposal(f"Finish {tiles} with the answers they have?", lines, f"Finish {tiles}", run))


def _show_figures(visit: Visit, status: Status) -> None:
    hours, people = hours_left(visit.project, status), max(status.active_people, 1)
    # As wide as their text: in equal columns, a large project's count is cut off.
    figure = partial(st.container(horizontal=True, gap="medium").metric, width="content")
    figure("Complete tiles", f"{status.count(state=TileState.COMPLETE):,} of {status.count():,}")
    if hours is None:
        figure("Labeling left", None, help="Known once tiles have been voted on and painted.")
        return
    shared = f"Active time at the current pace, shared by the {people} who labelled in the last day."
    figure("Left in this round", _duration(hours.in_round / people), help=shared)
    figure("Left for every tile", _duration((hours.in_round + hours.in_pool) / people), help=shared)


def _duration(hours: float) -> str:
    return f"{hours * 60:.0f} min" if hours < 1 else f"{hours:,.1f} h"


def _tiles_by_event(visit: Visit, status: Status) -> Rows:
    """A later flight has a bar of its own."""
    titles = {flight.id: flight.title for flight in project_flights(visit.project)}
    totals: Counter[tuple[str, TileState]] = Counter()
    for group in status.groups:
        totals[titles.get(group.flight_id, group.event), group.state] += group.tiles
    return [
        {"event": event, "state": state.value, "tiles": tiles}
        for (event, state), tiles in sorted(totals.items())
    ]


def _show_progress(by: str, rows: Rows) -> None:
    chart_heading(f"By {by}", f"progress-by-{by}", rows)
    st.altair_chart(progress_bars(rows, by))


def _show_rounds(visit: Visit, status: Status) -> None:
    def rows_from(first_round: int) -> Rows:
        return [
            {"round": f"Round {number}", "state": state.value, "tiles": tiles}
            for number, state, tiles in tiles_by_round(visit.project, first_round)
        ]

    first = status.round - ROUNDS_SHOWN + 1
    caption = f"The last {ROUNDS_SHOWN} rounds. The CSV has all." if first > 1 else ""
    chart_heading("By round", "progress-by-round", lambda: rows_from(1), caption)
    st.altair_chart(progress_bars(rows_from(first), "round"))


def _show_map(visit: Visit) -> None:
    mapped = {flight.title: flight for flight in project_flights(visit.project) if flight.event.epsg}
    if not mapped:
        st.caption("Georeferenced imagery is shown here on a map.")
        return
    name = (
        st.selectbox("Event", mapped, label_visibility="collapsed") if len(mapped) > 1 else next(iter(mapped))
    )
    if squares := flight_map(visit.project, mapped[name]):
        chart_heading("Tiles on the ground, north up", "map", [asdict(square) for square in squares])
        st.altair_chart(tile_map(squares), width="content")
