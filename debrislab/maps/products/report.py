"""report.html: one page that needs no other file, no network and no script."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from consensus.classes import DEBRIS_CLASSES
from debrislab.maps.products.cells import CELL_METERS
from debrislab.maps.products.headline import estimate_basis, rough_count, share_text, volume_assumptions
from debrislab.maps.products.overview import CLOSE_UP_METERS
from debrislab.maps.products.topic_wording import REPORT_FILTERS, REPORT_WORDS
from debrislab.maps.products.topics import Findings
from debrislab.maps.products.worst import CELLS_APART, FOR_PILES

MOST_LISTED = 30
M2_PER_ACRE = 4046.8564224


def area_text(m2: float) -> str:
    """
    >>> area_text(0.3), area_text(12_345.6), area_text(2_500_000)
    ('0.3 m²', '12,346 m²', '2.50 km²')
    """
    if m2 >= 1e6:
        return f"{m2 / 1e6:,.2f} km²"
    return f"{m2:.1g} m²" if 0 < m2 < 1 else f"{m2:,.0f} m²"


def range_text(figure: Mapping[str, float]) -> str:
    """
    >>> range_text({"lower": 8000, "upper": 1_800_000})
    '95% range: 8,000 to 1,800,000'
    """
    ends = "{lower:,.0f} to {upper:,.0f}".format(**figure)
    return f"95% range: {ends}" if figure["lower"] < figure["upper"] else "as labelled"


@cache
def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "area": area_text,
        "share": share_text,
        "range": range_text,
        "rough": rough_count,
        "basis": estimate_basis,
        "assumptions": volume_assumptions,
        "count": "{:,}".format,
        "acres": lambda m2: f"{m2 / M2_PER_ACRE:,.{2 if m2 < 10 * M2_PER_ACRE else 0}f} acres",
    }
    templates.filters |= REPORT_FILTERS
    templates.globals |= REPORT_WORDS
    return templates.get_template("template.html")


def write_report(
    path: Path,
    summary: dict[str, Any],
    overview: dict[str, Any],
    close_ups: Sequence[dict[str, Any]],
    found: Mapping[str, Findings],
) -> None:
    west, _, east, _ = overview["bounds"]
    page = _template().render(
        map=summary,
        overview=overview,
        close_ups=close_ups,
        found=found,
        classes=DEBRIS_CLASSES,
        bar_meters=_round_length((east - west) / 4),
        cell_meters=CELL_METERS,
        for_piles=FOR_PILES,
        apart_meters=CELLS_APART * CELL_METERS,
        close_up_meters=CLOSE_UP_METERS,
        most_listed=MOST_LISTED,
    )
    # A file's name may hold bytes that are no text.
    path.write_text(page, encoding="utf-8", errors="replace")


def _round_length(most: float) -> float:
    power = 10.0 ** math.floor(math.log10(most))
    return max(factor * power for factor in (1, 2, 5) if factor * power <= most)
