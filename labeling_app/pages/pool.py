"""Adding tiles of a lead's choice to the open round: by area, from a contact sheet, or by likeness."""

import math
from collections.abc import Sequence

import altair as alt
import streamlit as st

from db.schema.tables import Flight, Tile
from db.schema.vocabulary import TileState
from db.tiles.rounds import CellArea
from debrislab.messages.counting import counted
from debrislab.project.previews import preview
from debrislab.project.status import flight_map, project_flights, project_status
from debrislab.rounds.choosing import browse_pool, pool_in_area, tiles_without_work
from labeling_app.pages.adding_tiles import add_now, offer_to_add, offer_to_return
from labeling_app.pages.charts import tile_map
from labeling_app.pages.layout import as_shown, start_page
from labeling_app.pages.messages import done
from labeling_app.pages.more_like_these import offer_searches, search_of, show_search
from labeling_app.pages.visit import Visit

SHEET_COLUMNS, SHEET_TILES = 5, 15


def show_pool(visit: Visit) -> None:
    project = visit.project
    start_page(visit, "Choose tiles for this round")
    status = project_status(project)
    flights = {
        flight.title: flight
        for flight in project_flights(project)
        if status.count(flight_id=flight.id, state=TileState.POOL)
    }
    if idle := tiles_without_work(project):
        label = f"Return the {counted(len(idle), 'tile')} that nobody has worked on to the pool"
        if st.button(label, type="tertiary", icon=":material/undo:", key="return-tiles"):
            offer_to_return(visit, idle)
    if not flights:
        st.info("The pool is empty: every tile has been in a round. Add imagery for more.")
        return
    left, right = st.columns([4, 5], gap="large")
    with left:
        flight = flights[st.selectbox("Event", flights)]
        area = _ask_area(visit, flight)
        total = status.count(flight_id=flight.id, state=TileState.POOL)
        if area:
            inside = as_shown("add-area", pool_in_area(project, flight.id, area))
            total = len(inside)
            label = f"Add the {counted(total, 'tile')} in this area"
            if st.button(label, type="primary", disabled=not inside, key="add-area"):
                offer_to_add(visit, inside)
    # Not in the boxes themselves, which Streamlit forgets once they are off the page.
    ticked: set[int] = st.session_state.setdefault("ticked-tiles", set())
    if total:
        with right:
            _show_sheet(visit, flight, area, total, ticked)
        with left:
            offer_searches(visit, sorted(ticked))


def _ask_area(visit: Visit, flight: Flight) -> CellArea | None:
    squares = flight_map(visit.project, flight)
    if not squares:
        return None
    st.caption("Drag over the map to pick an area. North is up; grey tiles are in the pool.")
    chart = tile_map(squares).add_params(alt.selection_interval(name="area"))
    dragged = st.altair_chart(
        chart, on_select="rerun", width="content", key=f"area-{flight.id}"
    ).selection.get("area")
    if not dragged:
        return None
    (west, east), (south, north) = (sorted(map(math.floor, dragged[axis])) for axis in ("west", "south"))
    return CellArea((west, east), (south, north))


def _show_sheet(visit: Visit, flight: Flight, area: CellArea | None, total: int, ticked: set[int]) -> None:
    if search := search_of(visit, flight, area):
        found = show_search(visit, search)
        start = _ask_page(len(found), f"found-{search.number}")
        tiles: Sequence[Tile] = found[start : start + SHEET_TILES]
    else:
        start = _ask_page(total, f"{flight.id}-{area}")
        tiles = browse_pool(visit.project, flight.id, area, start, SHEET_TILES)
    columns, clearings = st.columns(SHEET_COLUMNS), st.session_state.setdefault("ticks-cleared", 0)
    for place, tile in enumerate(tiles):
        with columns[place % SHEET_COLUMNS]:
            st.image(preview(visit.project, tile), width="stretch")
            is_ticked = st.checkbox("Add", tile.id in ticked, key=f"add-{tile.id}-{clearings}")
            (ticked.add if is_ticked else ticked.discard)(tile.id)
    with st.container(horizontal=True):
        if st.button(f"Add the {counted(len(ticked), 'ticked tile')}", disabled=not ticked, key="add-ticked"):
            added = add_now(visit, sorted(ticked))
            _clear_ticks()
            done(*added)
        shown = as_shown("add-page", [tile.id for tile in tiles])
        if search and shown and st.button(f"Add all {len(shown)} shown", key="add-page"):
            ticked.difference_update(shown)
            done(*add_now(visit, shown))
        st.button("Untick all", type="tertiary", disabled=not ticked, on_click=_clear_ticks)


def _ask_page(total: int, of: str) -> int:
    """Returns the place of its first tile."""
    pages = math.ceil(total / SHEET_TILES)
    page = st.number_input(f"Page, of {pages:,}", 1, pages, width=200, key=f"page-{of}") if pages > 1 else 1
    return (page - 1) * SHEET_TILES


def _clear_ticks() -> None:
    st.session_state["ticked-tiles"].clear()
    st.session_state["ticks-cleared"] += 1
