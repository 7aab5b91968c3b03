"""Adding tiles of a lead's choice to the open round: by area, or from a contact sheet."""

import math

import altair as alt
import streamlit as st

from db.schema.tables import Flight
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
    if total:
        with right:
            _show_sheet(visit, flight, area, total)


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


def _show_sheet(visit: Visit, flight: Flight, area: CellArea | None, total: int) -> None:
    pages = math.ceil(total / SHEET_TILES)
    page = (
        st.number_input(f"Page, of {pages:,}", 1, pages, width=200, key=f"page-{flight.id}-{area}")
        if pages > 1
        else 1
    )
    tiles = browse_pool(visit.project, flight.id, area, (page - 1) * SHEET_TILES, SHEET_TILES)
    # Not in the boxes themselves, which Streamlit forgets once they are off the page.
    ticked: set[int] = st.session_state.setdefault("ticked-tiles", set())
    columns = st.columns(SHEET_COLUMNS)
    for place, tile in enumerate(tiles):
        with columns[place % SHEET_COLUMNS]:
            st.image(preview(visit.project, tile), width="stretch")
            is_ticked = st.checkbox("Add", tile.id in ticked, key=f"add-{tile.id}")
            (ticked.add if is_ticked else ticked.discard)(tile.id)
    if st.button(f"Add the {counted(len(ticked), 'ticked tile')}", disabled=not ticked, key="add-ticked"):
        added = add_now(visit, sorted(ticked))
        ticked.clear()
        done(*added)
