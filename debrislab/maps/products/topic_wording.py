"""What the report, the Map page and the commands all say of roads and of change."""

import datetime
from collections.abc import Mapping
from typing import Any

ROAD_COLOURS = {
    "blocked": (220, 38, 38),
    "narrowed": (249, 115, 22),
    "unseen": (107, 114, 128),
    "no debris seen": (37, 99, 235),
}
"""None is green, which would say that a road can be driven."""


def length_text(meters: float) -> str:
    """
    >>> length_text(0), length_text(949.6), length_text(12_340), length_text(2_000_000)
    ('0 m', '950 m', '12.3 km', '2,000.0 km')
    """
    return f"{meters:,.0f} m" if meters < 1000 else f"{meters / 1000:,.1f} km"


def gap_text(stretch: Mapping[str, Any]) -> str:
    """
    >>> gap_text({"gap_m": 0, "gap_least_m": 0, "gap_most_m": 0})
    'no gap'
    >>> gap_text({"gap_m": 3.5, "gap_least_m": 0, "gap_most_m": 7})
    'gap 3.5 m (0 to 7 m possible)'
    """
    gap, least, most = (stretch[f"gap{end}_m"] for end in ("", "_least", "_most"))
    likeliest = f"gap {gap:g} m" if gap else "no gap"
    return likeliest if least == most else f"{likeliest} ({least:g} to {most:g} m possible)"


def road_basis(roads: Mapping[str, Any]) -> str:
    """From the summary's part on roads."""
    assumed, doubtful = roads["assumed"], roads["may_be_blocked"]
    return (
        "From the map alone, and not checked. Fallen trees, wires, water and washouts are not mapped, so no "
        f"stretch is known to be passable. A stretch is up to {assumed['stretch_m']} m long, and blocked "
        f"where debris leaves a gap under {assumed['blocked_under_m']:g} m. Roads are taken as "
        f"{assumed['width_m']:g} m wide unless the file gives a width_m, and may lie "
        f"{assumed['misplaced_m']:g} m off their lines"
    ) + (f", which could block {doubtful:,} more of the stretches." if doubtful else ".")


def change_basis(change: Mapping[str, Any]) -> str:
    """From the summary's part on change."""
    return (
        "These are the two maps' own counts, not checked totals: where the model errs on only one flight, "
        "that reads as cleared or new. Only ground that both flights show is compared, and a pile that lies "
        f"up to {change['misplaced_m']:g} m off is the same pile."
    )


def flight_text(name: str, date: datetime.date | str | None) -> str:
    """
    >>> flight_text("first", "2022-09-30"), flight_text("2022-10-14", "2022-10-14")
    ('first (2022-09-30)', '2022-10-14')
    """
    return f"{name} ({date})" if date and str(date) not in name else name


REPORT_FILTERS = {one.__name__: one for one in (length_text, gap_text, road_basis, change_basis, flight_text)}
