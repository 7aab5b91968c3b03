"""Totals and the check sample in words, for the Map page and the commands."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from consensus.classes import DEBRIS_CLASSES
from debrislab.maps.products.headline import estimate_basis, volume_assumptions
from debrislab.maps.products.report import range_text
from debrislab.messages.counting import counted
from debrislab.totals.drawing import Drawn
from debrislab.totals.estimating import Totals

FIGURES = {"debris_m2": "All debris", **{f"{kind.key}_m2": kind.name for kind in reversed(DEBRIS_CLASSES)}}
UNITS = {"cubic_yards": "cubic yards", "cubic_meters": "cubic metres", "tons": "tons"}


def span_text(figure: Mapping[str, int]) -> str:
    return "{lower:,} to {upper:,}".format(**figure)


def volume_title(volume: Mapping[str, Any]) -> str:
    return "Volume" if volume["checked"] else "Unchecked volume"


def drawn_in_words(drawn: Drawn) -> str:
    how = "more often where the map shows debris" if drawn.by_model else "all with the same chance"
    return f"Drew {counted(len(drawn.tiles), 'tile')} at random, {how}. They come first in everyone's queue."


def totals_in_words(totals: Totals) -> Iterator[str]:
    yield from _checked(asdict(totals)["estimate"], totals.missing, totals.volume)
    if not (totals.estimate or totals.sampled):
        yield "This flight has no check sample yet, and so no totals."


def map_in_words(summary: Mapping[str, Any]) -> Iterator[str]:
    mapped, low, high = (summary[f"{key}_m2"] for key in ("mapped", "low", "high"))
    yield from _checked(summary["estimate"], summary["estimate_lacks"], summary["volume"], summary)
    yield f"Mapped {mapped:,.0f} m2: {low:,.0f} of low-density debris, and {high:,.0f} of high-density."
    yield "That is the model's unchecked count, which may be several times the true area."


def _checked(
    estimate: Mapping[str, Any] | None,
    missing: str | None,
    volume: Mapping[str, Any] | None,
    summary: Mapping[str, Any] | None = None,
) -> Iterator[str]:
    if estimate:
        for key, name in FIGURES.items():
            yield f"{name}: {estimate[key]['value']:,} m2 ({range_text(estimate[key])})."
        yield estimate_basis(estimate, summary)
    if volume:
        spans = ", ".join(f"{span_text(volume[unit])} {name}" for unit, name in UNITS.items())
        yield f"{volume_title(volume)}: {spans}."
        yield volume_assumptions(volume)
    if missing:
        yield missing
