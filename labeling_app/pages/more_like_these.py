"""Finding pool tiles that look like some others, for the contact sheet."""

from collections.abc import Sequence
from dataclasses import dataclass

import streamlit as st

from db.schema.tables import Flight, Tile
from db.tiles.rounds import CellArea
from debrislab.messages.counting import counted
from debrislab.search.index import index_progress
from debrislab.search.similar import Similar, debris_so_far, find_similar, still_in_pool
from debrislab.worker.chores import has_backbone_weights
from debrislab.worker.watching import worker_is_on
from labeling_app.pages.visit import Visit

_SEARCH, _COUNT = "tile-search", "tile-searches"


@dataclass
class Search:
    examples: Sequence[int]
    noun: str
    """For one of them."""
    number: int = 0
    place: tuple[int, CellArea | None] | None = None
    found: Similar | None = None
    """Kept, so that the sheet holds still while the index grows."""


def search_of(visit: Visit, flight: Flight, area: CellArea | None) -> Search | None:
    """The lead's search, if there is one, as it comes out in this place."""
    search: Search | None = st.session_state.get(_SEARCH)
    if search and search.place != (flight.id, area):
        with st.spinner("Searching …"):
            search.found = find_similar(visit.project, search.examples, flight.id, area)
        search.place = flight.id, area
        search.number = st.session_state[_COUNT] = st.session_state.get(_COUNT, 0) + 1
    return search


def show_search(visit: Visit, search: Search) -> list[Tile]:
    """Says what was found, and returns it."""
    found = search.found
    assert found
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**Most like the {counted(len(search.examples), search.noun)}**")
        st.button("Show the whole pool", type="tertiary", icon=":material/close:", on_click=_end)
    if not found.candidates:
        st.info("This part of the pool holds only val and test tiles, which are not picked by their looks.")
    elif found.examples_missing or found.candidates_missing:
        examples = f"{found.examples_missing:,} of the examples (next in line)"
        others = f"{found.candidates_missing:,} of the {counted(found.candidates, 'tile')} to search"
        lacking = [examples] * bool(found.examples_missing) + [others] * bool(found.candidates_missing)
        st.info(f"Not indexed yet: {' and '.join(lacking)}.")
        st.button("Search again", on_click=_start, args=(search.examples, search.noun))
    return still_in_pool(visit.project, found.tile_ids)


def offer_searches(visit: Visit, ticked: Sequence[int]) -> None:
    debris = debris_so_far(visit.project)
    with st.container(horizontal=True):
        st.button(
            "More like these",
            icon=":material/image_search:",
            disabled=not ticked,
            help="Finds the train tiles of this event or area that look most like the ticked ones.",
            on_click=_start,
            args=(ticked, "ticked tile"),
        )
        if debris:
            st.button("More like the debris found so far", on_click=_start, args=(debris, "debris tile"))
    if not (progress := index_progress(visit.project)).is_whole:
        st.caption(f"{progress.indexed:,} of {counted(progress.tiles, 'tile')} indexed. {_what_next(visit)}")


def _what_next(visit: Visit) -> str:
    if not has_backbone_weights(visit.project):
        return "Indexing starts once the backbone's weights are downloaded, under Models."
    if not worker_is_on():
        return "Background work is switched off, so only a retrain indexes more."
    return "The rest follow in the background."


def _start(examples: Sequence[int], noun: str) -> None:
    st.session_state[_SEARCH] = Search(examples, noun)


def _end() -> None:
    st.session_state.pop(_SEARCH, None)
