"""Sending an area that looks wrong to be labelled."""

import streamlit as st

from db.schema.tables import Flight
from db.schema.vocabulary import TileState
from db.tiles.rounds import CellArea
from debrislab.messages.counting import counted
from debrislab.rounds.choosing import area_states, pool_in_area
from labeling_app.pages.adding_tiles import offer_to_add
from labeling_app.pages.layout import as_shown
from labeling_app.pages.visit import Visit

LEFT_AS_THEY_ARE = {
    (TileState.VOTING, TileState.PAINTING): "In the round already: {}.",
    (TileState.HELD,): "Held: {}. Settle them under Review, and they join the map.",
    (TileState.COMPLETE,): (
        "Complete: {}. They are not labelled again: the map takes their labels, which you can correct under "
        "Review."
    ),
    (TileState.EXCLUDED,): "Excluded: {}. The map takes them as ground that was not seen.",
}


def offer_to_send(visit: Visit, flight: Flight, area: CellArea) -> None:
    states = area_states(visit.project, flight.id, area)
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**Picked: {counted(states.total(), 'tile')}**")
        for kinds, sentence in LEFT_AS_THEY_ARE.items():
            if count := sum(states[kind] for kind in kinds):
                st.caption(sentence.format(counted(count, "tile")))
        fresh = as_shown("send-area", pool_in_area(visit.project, flight.id, area))
        label = f"Send {counted(len(fresh), 'tile')} to be labelled"
        if fresh and st.button(label, type="primary", key="send-area"):
            offer_to_add(visit, fresh)
