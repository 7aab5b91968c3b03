"""From areas of debris to what is hauled. No depth is built in: none has been published for these classes."""

import math
import re
from collections.abc import Iterable, Mapping

from consensus.classes import DEBRIS_CLASSES
from consensus.errors import DebrislabError

Span = tuple[float, float]
"""The least and the most."""
Depths = dict[str, Span]
"""In metres, under each debris class's key."""

M3_A_CUBIC_YARD = 0.9144**3
CUBIC_YARDS_A_TON: Span = 2, 4
"""FEMA's figures for construction debris and for mixed debris. A ton is 2,000 pounds."""
MOST_DEPTH = 20
_NUMBER = r"\s*(\d*[.,]?\d+)\s*m?\s*"
_TYPED = re.compile(rf"\s*(\w+)\s*={_NUMBER}(?:(?:-|\N{{EN DASH}}|to){_NUMBER})?", re.IGNORECASE)


def parse_depths(texts: Iterable[str]) -> Depths:
    """
    >>> parse_depths(["low=0.1-0.3", "High = 1,5 m"])
    {'low': (0.1, 0.3), 'high': (1.5, 1.5)}
    """
    depths: Depths = {}
    for text in texts:
        if not (typed := _TYPED.fullmatch(text)):
            raise DebrislabError(f"{text!r} is not a depth. Write the class and metres: low=LEAST-MOST.")
        key, least, most = typed[1].lower(), typed[2], typed[3] or typed[2]
        if key in depths:
            raise DebrislabError(f"The depth of {key} is given twice. Give it once, as {key}=LEAST-MOST.")
        depths[key] = float(least.replace(",", ".")), float(most.replace(",", "."))
    return checked_depths(depths)


def checked_depths(depths: Mapping[str, Span]) -> Depths:
    """Of every class, or of none: a volume that lacks one would pass for the whole."""
    keys = [kind.key for kind in DEBRIS_CLASSES]
    if depths and set(depths) != set(keys):
        raise DebrislabError(f"A volume needs one depth for each of {' and '.join(keys)}, and no other.")
    for key, (least, most) in depths.items():
        if not 0 <= least <= most <= MOST_DEPTH:
            raise DebrislabError(
                f"The depth of {key} density is given as {least:g} to {most:g}. "
                f"Give metres from 0 to {MOST_DEPTH}, the least first."
            )
    return {key: (float(depths[key][0]), float(depths[key][1])) for key in keys if depths}


def volumes(m2: Mapping[str, Span], depths: Depths) -> dict[str, Span]:
    """The least areas at the least depths, to the most at the most, rounded outwards to two digits.

    >>> volumes({"low": (1000, 2000), "high": (100, 300)}, {"low": (0.1, 0.2), "high": (1, 2)})
    {'cubic_meters': (200, 1000), 'cubic_yards': (260, 1400), 'tons': (65, 660)}
    """
    least, most = (sum(m2[key][end] * depth[end] for key, depth in depths.items()) for end in (0, 1))
    yards = least / M3_A_CUBIC_YARD, most / M3_A_CUBIC_YARD
    tons = yards[0] / CUBIC_YARDS_A_TON[1], yards[1] / CUBIC_YARDS_A_TON[0]
    spans = {"cubic_meters": (least, most), "cubic_yards": yards, "tons": tons}
    return {
        unit: (_two_digits(low, up=False), _two_digits(high, up=True)) for unit, (low, high) in spans.items()
    }


def _two_digits(figure: float, *, up: bool) -> int:
    step: int = 10 ** max(len(str(int(figure))) - 2, 0)
    return (math.ceil if up else math.floor)(round(figure / step, 6)) * step
