"""Drawing a check sample, with what each size should give and cost."""

import streamlit as st

from db.schema.tables import Flight
from debrislab.messages.counting import counted, rough_time
from debrislab.totals.drawing import draw_sample, draws_so_far
from debrislab.totals.estimating import Totals
from debrislab.totals.forecasts import Forecast, forecast_draws
from labeling_app.pages.layout import as_shown
from labeling_app.pages.messages import done, showing_errors
from labeling_app.pages.visit import Visit
from labeling_app.wording.totals import drawn_in_words

START_SMALL = " Start small: a good model gives a narrower range, and later draws add to this one."


def offer_to_check(visit: Visit, flight: Flight, now: Totals) -> None:
    forecast, draws = forecast_draws(visit.project, flight, now), draws_so_far(visit.project, flight)
    with st.container():
        if now.missing:
            st.info(now.missing if now.estimate else f"No checked total yet. {now.missing}")
        if not forecast.offers:
            return
        title = "Add to the check sample" if now.sampled else "Check the totals"
        outcome = st.container()  # Not in the expander, which closes when another tab has drawn.
        with st.expander(title, expanded=bool(now.uncovered) or not now.sampled):
            for column, offer in zip(st.columns(4), forecast.offers, strict=False):
                key = f"draw-{flight.id}-{offer.tiles}"
                seen = as_shown(key, draws)
                with column.container(gap="xsmall"):
                    pressed = st.button(f"Draw {counted(offer.tiles, 'tile')}", key=key)
                    gives = (
                        f"A range of about ±{offer.half_width:.0%}" if offer.half_width else "An exact total"
                    )
                    st.caption(f"{gives}, for {rough_time(offer.seconds)} of labeling in all.")
                if pressed:
                    with outcome, showing_errors():
                        drawn = draw_sample(visit.project, flight, offer.tiles, visit.user.id, seen=seen)
                        done(drawn_in_words(drawn), drawn.step)
            st.caption(_assumptions(forecast) + ("" if now.estimate else START_SMALL))


def _assumptions(forecast: Forecast) -> str:
    how = (
        "more often where the map shows debris"
        if forecast.by_model
        else "and a map made first would narrow the range"
    )
    basis = (
        f"going roughly by {counted(forecast.random_tiles, 'labelled tile')} that no model chose"
        if forecast.random_tiles
        else "as a guess"
    )
    pace = "your team's pace" if forecast.pace_is_known else "a guessed pace"
    return (
        f"Tiles are drawn at random, {how}. They come first in the queue, unmarked and with no pre-label. "
        f"These forecasts take {forecast.positive_share:.0%} of tiles to hold debris, {basis}, and {pace}."
    )
