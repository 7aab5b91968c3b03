"""The zones form of the Map page, and the results by zone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from debrislab.jobs.requests import MapEvent
from debrislab.maps.events.layers import UPLOAD_SUFFIXES, offer_layers
from debrislab.maps.events.zones import stored_zones
from debrislab.maps.products.headline import rough_count, share_text
from debrislab.maps.products.report import area_text
from debrislab.maps.products.zone_results import zone_layers
from debrislab.project.opening import OpenProject

AREAS = {
    "adjusted_debris_m2": "Adjusted, m²",
    "debris_m2": "On the map, m²",
    "high_m2": "High density, m²",
    "low_m2": "Low density, m²",
}
SHARES = {"debris_share": "Cover", "labelled_share": "Labelled by people"}


@dataclass(frozen=True)
class ZoneOrder:
    uploads: Sequence[UploadedFile]
    layers: list[str]
    dropped: list[str]
    hit_area: float | None

    def request_fields(self, project: OpenProject) -> dict[str, Any]:
        files = {upload.name: upload.getvalue() for upload in self.uploads}
        return {
            "new_zones": offer_layers(project, files) if files else None,
            "zones_layers": self.layers,
            "drop_zones": self.dropped,
            "hit_area": self.hit_area,
        }


def ask_for_zones(project: OpenProject, event_id: int, before: MapEvent | None) -> ZoneOrder:
    stored = stored_zones(project, event_id)
    # The form starts afresh whenever the event's zones change, so that no order is carried out twice.
    key = f"zones-{event_id}-{hash(tuple(stored.files))}"
    with st.popover("Zones", icon=":material/select_all:"):
        uploads = st.file_uploader(
            "Parcels, districts or other areas, to total the debris in each",
            type=UPLOAD_SUFFIXES,
            accept_multiple_files=True,
            key=key,
            help="They join the event's other zones. A file replaces one of the same name. "
            "Zip a File Geodatabase's folder first.",
        )
        # A file that version 0.1.0 stored has its layer only in the last request.
        earlier = before.zones_layer if before and any(not file.chosen for file in stored.files) else None
        layers = st.text_input(
            "Layer, if a file has several",
            earlier or "",
            key=f"{key}-layers",
            help="Put commas between the names to take more than one.",
        )
        dropped = []
        for number, file in enumerate(stored.files):
            with st.container(horizontal=True, vertical_alignment="center"):
                named = [name for name in file.chosen if name != file.path.stem]
                st.text(f"{file.path.name}: {', '.join(named)}" if named else file.path.name, width="stretch")
                if st.checkbox("Remove", key=f"{key}-remove-{number}"):
                    dropped.append(file.path.name)
        hit_area = st.number_input(
            "Least debris for a zone to count as hit, m²",
            min_value=0.0,
            value=stored.hit_area_m2,
            step=5.0,
            format="%g",
            key=f"hit-area-{event_id}-{stored.hit_area_m2}",
        )
        st.caption("Changes take effect when the map is made or updated.")
    return ZoneOrder(uploads, [name.strip() for name in layers.split(",") if name.strip()], dropped, hit_area)


def show_zones(summary: dict[str, Any]) -> None:
    if layers := zone_layers(summary):
        st.markdown("**Zones with the most debris**")
        # As one line of code, or a name would be markup.
        names = [f"`{' '.join(layer['name'].replace('`', ' ').split())}`" for layer in layers]
        for tab, layer in zip(st.tabs(names) if layers[1:] else [st.container()], layers, strict=True):
            with tab:
                _show_layer(layer)


def _show_layer(zones: dict[str, Any]) -> None:
    coverage, least = zones["coverage"], zones["hit_area_m2"]
    st.text(
        f"Hit: {zones['hit']:,} of the {zones['count']:,} zones of {zones['title']}, with "
        f"{f'at least {area_text(least)} of' if least else 'any'} debris on the map. "
        f"Partly seen: {coverage['partial']:,}. Not seen: {coverage['outside']:,}."
    )
    if zones.get("is_adjusted"):
        st.caption("Adjusted is a share of the checked total, to two digits. The rest is the map's count.")
    else:
        st.caption("These are the map's own counts, not checked against a sample.")
    if zones["top"]:
        formats = dict.fromkeys(AREAS.values(), st.column_config.NumberColumn(format="localized"))
        st.dataframe([_row(zone) for zone in zones["top"]], height="content", column_config=formats)


def _row(zone: dict[str, Any]) -> dict[str, Any]:
    if adjusted := zone.get("adjusted_debris_m2"):
        zone = zone | {"adjusted_debris_m2": rough_count(adjusted)}
    row = {"Zone": zone["name"]}
    row |= {title: zone[key] and round(zone[key]) for key, title in AREAS.items() if key in zone}
    row |= {title: share_text(zone[key]) for key, title in SHARES.items() if key in zone}
    return row | {"Seen": zone["coverage"]}
