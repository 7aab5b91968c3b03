"""The roads form of the Map page, and the worst stretches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from db.schema.tables import Flight
from debrislab.maps.events.layers import UPLOAD_SUFFIXES
from debrislab.maps.events.results import EventMap
from debrislab.maps.events.roads import offer_roads, pool_under, stored_roads
from debrislab.maps.products.topic_wording import doubt_text, length_text, road_basis, stretch_text
from debrislab.messages.counting import counted
from debrislab.project.opening import OpenProject
from labeling_app.pages.adding_tiles import offer_to_add
from labeling_app.pages.layout import as_shown
from labeling_app.pages.mapping.figures import show_figure
from labeling_app.pages.mapping.viewer import look_at
from labeling_app.pages.visit import Visit

CARD_PIXELS = 240


@dataclass(frozen=True)
class RoadOrder:
    uploads: Sequence[UploadedFile]
    layer: str | None
    drop: bool

    def request_fields(self, project: OpenProject) -> dict[str, Any]:
        files = {upload.name: upload.getvalue() for upload in self.uploads}
        return {
            "new_roads": offer_roads(project, files) if files else None,
            "roads_layer": self.layer,
            "drop_roads": self.drop,
        }


def ask_for_roads(project: OpenProject, event_id: int) -> RoadOrder:
    stored = stored_roads(project, event_id)
    # The form starts afresh whenever the event's roads change, so that no order is carried out twice.
    key, drop = f"roads-{event_id}-{hash(stored)}", False
    with st.popover("Roads", icon=":material/add_road:"):
        uploads = st.file_uploader(
            "Centre lines, to find the roads that debris narrows or blocks",
            type=UPLOAD_SUFFIXES,
            accept_multiple_files=True,
            key=key,
            help="One file, or a Shapefile's parts. They replace the event's earlier roads.",
        )
        layer = st.text_input("Layer, if the file has several", key=f"{key}-layer")
        if stored:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(stored.path.name, width="stretch")
                drop = st.checkbox("Remove", key=f"{key}-remove")
        st.caption("Changes take effect when the map is made or updated.")
    return RoadOrder(uploads, layer.strip() or None, drop)


def show_roads(visit: Visit, flight: Flight, made: EventMap, summary: dict[str, Any]) -> None:
    if not (roads := summary.get("roads")):
        return
    st.markdown("**Roads**")
    lengths = roads["length_m"]
    for column, (state, meters) in zip(st.columns(len(lengths)), lengths.items(), strict=True):
        show_figure(column, state.capitalize(), length_text(meters), doubt_text(roads["in_doubt_m"][state]))
    st.caption(road_basis(roads))
    if not (worst := roads["worst"]):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        can_send = _offer_to_send(
            visit, flight, worst, "send-roads", "Send the {} under these to be labelled"
        )
        st.caption(
            ("" if can_send else "No tile under these stretches is left in the pool. ")
            + "When their tiles are complete, update the map: people's labels then replace the model's."
        )
    with st.container(horizontal=True):
        for stretch, picture in zip(worst, made.road_pictures(), strict=False):
            with st.container(width=CARD_PIXELS, gap="xxsmall"):
                _show_stretch(visit, flight, made, stretch, picture)


def _show_stretch(
    visit: Visit, flight: Flight, made: EventMap, stretch: dict[str, Any], picture: dict[str, Any]
) -> None:
    number = stretch["stretch"]
    st.html(
        f'<div style="display: grid"><img src="{picture["imagery"]}" alt="The imagery of stretch {number}" '
        f'style="grid-area: 1 / 1; width: 100%"><img src="{picture["marks"]}" alt="" '
        'style="grid-area: 1 / 1; width: 100%"></div>'
    )
    st.text(f"{stretch['name']}\n{stretch_text(stretch)}")
    with st.container(horizontal=True):
        st.button(
            "Show on the map", type="tertiary", key=f"road-{number}", on_click=look_at, args=(made, stretch)
        )
        _offer_to_send(visit, flight, [stretch], f"send-road-{number}", "Send {}")


def _offer_to_send(
    visit: Visit, flight: Flight, stretches: list[dict[str, Any]], key: str, label: str
) -> bool:
    """Returns whether there is anything to send."""
    fresh = as_shown(key, pool_under(visit.project, flight, stretches))
    kind: Literal["secondary", "tertiary"] = "secondary" if stretches[1:] else "tertiary"
    if fresh and st.button(label.format(counted(len(fresh), "tile")), type=kind, key=key):
        offer_to_add(visit, fresh)
    return bool(fresh)
