"""What the report, the Map page and the commands all say of roads and of change."""

import datetime
from collections.abc import Mapping
from typing import Any

from imagery.files.qgis import Look

ROAD_LOOKS = {
    finding: Look(finding.capitalize(), colour, millimetres=millimetres)
    for finding, colour, millimetres in [
        ("blocked", (127, 15, 15), 1.4),
        ("blocked, unless misplaced", (220, 38, 38), 1.4),
        ("may be blocked", (255, 130, 170), 1.0),
        ("narrowed", (249, 115, 22), 1.0),
        ("may be narrowed", (253, 215, 130), 0.7),
        ("unseen", (107, 114, 128), 0.4),
        ("no debris seen", (37, 99, 235), 0.4),
    ]
}
"""None is green, which would say that a road can be driven."""
CHECKED_FLIGHTS = {
    "earlier": "Debris then, as checked by people",
    "later": "Debris now, as checked by people",
}
CHECKED_BASIS = "Each total is of all its own flight's tiles, also those that the other flight does not show."


def length_text(meters: float) -> str:
    """
    >>> length_text(0), length_text(949.6), length_text(12_340), length_text(2_000_000)
    ('0 m', '950 m', '12.3 km', '2,000.0 km')
    """
    return f"{meters:,.0f} m" if meters < 1000 else f"{meters / 1000:,.1f} km"


def stretch_text(stretch: Mapping[str, Any]) -> str:
    """
    >>> stretch_text({"finding": "blocked", "gap_m": 0, "gap_least_m": 0, "gap_most_m": 0})
    'Blocked: no gap'
    >>> stretch_text({"finding": "may be blocked", "gap_m": 3.5, "gap_least_m": 0, "gap_most_m": 7})
    'May be blocked: gap 3.5 m (0 to 7 m possible)'
    """
    gap, least, most = (stretch[f"gap{end}_m"] for end in ("", "_least", "_most"))
    likeliest = f"{stretch['finding'].capitalize()}: " + (f"gap {gap:g} m" if gap else "no gap")
    return likeliest if least == most else f"{likeliest} ({least:g} to {most:g} m possible)"


def doubt_text(in_doubt_m: Mapping[str, float]) -> str:
    """
    >>> doubt_text({"may be blocked": 50, "may be narrowed": 1200}), doubt_text({})
    ('of which 50 m may be blocked and 1.2 km may be narrowed', '')
    """
    parts = " and ".join(f"{length_text(meters)} {finding}" for finding, meters in in_doubt_m.items())
    return parts and f"of which {parts}"


def road_basis(roads: Mapping[str, Any]) -> str:
    """From the summary's part on roads."""
    assumed = roads["assumed"]
    return (
        "From the map alone, and not checked. Fallen trees, wires, water and washouts are not mapped, so no "
        f"stretch is known to be passable. A stretch is up to {assumed['stretch_m']} m long, and blocked "
        f"where debris leaves a gap under {assumed['blocked_under_m']:g} m. Roads are taken as "
        f"{assumed['width_m']:g} m wide unless the file gives a width_m. They may lie "
        f'{assumed["misplaced_m"]:g} m off their lines: "may be" and "unless misplaced" mark where that '
        "matters."
    )


def change_basis(change: Mapping[str, Any]) -> str:
    """From the summary's part on change."""
    advice = (
        "" if change["checked_debris_m2"] else " For checked totals, check both flights and update the map."
    )
    return (
        f"These are {change['basis']}, in which a mistake on one flight reads as cleared or new.{advice} The "
        f"flights lie about {change['offset_m']:.0f} m apart, and were lined up from their pictures."
    )


def not_compared(change: Mapping[str, Any]) -> dict[str, float]:
    """The square metres that both flights show but that are in no figure, by the reason."""
    reasons = {
        "not_lined_up_m2": "the pictures can't be lined up: they show water or nothing in common, meet at a "
        f"seam, or lie over {change['most_offset_m']} m apart",
        "corrected_once_m2": "people corrected the model on one flight only. Label those tiles on both",
    }
    return {reason: change[key] for key, reason in reasons.items() if change[key]}


def flight_text(name: str, date: datetime.date | str | None) -> str:
    """
    >>> flight_text("first", "2022-09-30"), flight_text("2022-10-14", "2022-10-14")
    ('first (2022-09-30)', '2022-10-14')
    """
    return f"{name} ({date})" if date and str(date) not in name else name


REPORT_FILTERS = {
    one.__name__: one
    for one in (length_text, stretch_text, doubt_text, road_basis, change_basis, not_compared, flight_text)
}
REPORT_WORDS = {"road_looks": ROAD_LOOKS, "checked_flights": CHECKED_FLIGHTS, "checked_basis": CHECKED_BASIS}
