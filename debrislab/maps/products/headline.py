"""What a map leads with: people's estimate if there is one, else the model's count, and their volume."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from consensus.classes import DEBRIS_CLASSES
from consensus.estimates import Estimate
from consensus.volumes import CUBIC_YARDS_A_TON, Depths, volumes
from debrislab.messages.counting import counted


def volume_of(
    estimate: Estimate | None, counts: Mapping[str, Any] | None, depths: Depths
) -> dict[str, Any] | None:
    """`counts` are a map's, as in its summary."""
    if estimate:
        m2 = {kind.key: asdict(estimate)[f"{kind.key}_m2"] for kind in DEBRIS_CLASSES}
        spans = {key: (one["lower"], one["upper"]) for key, one in m2.items()}
    elif counts:
        spans = {kind.key: (counts[f"{kind.key}_m2"],) * 2 for kind in DEBRIS_CLASSES}
    if not (depths and (estimate or counts)):
        return None
    figures = {
        unit: {"lower": least, "upper": most} for unit, (least, most) in volumes(spans, depths).items()
    }
    assumed = {"depths_m": {key: list(span) for key, span in depths.items()}}
    return {"checked": bool(estimate), **figures, **assumed, "cubic_yards_a_ton": list(CUBIC_YARDS_A_TON)}


def rough_count(m2: float) -> float:
    """A model's count is not good to its third digit.

    >>> rough_count(12_345.6), rough_count(0.3)
    (12000.0, 0.3)
    """
    return float(f"{m2:.2g}")


def share_text(share: float) -> str:
    """
    >>> share_text(0), share_text(0.00002), share_text(0.0034), share_text(0.256)
    ('0%', 'under 0.01%', '0.34%', '26%')
    """
    if 0 < share < 0.0001:
        return "under 0.01%"
    return f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"


def volume_assumptions(volume: Mapping[str, Any]) -> str:
    depths = " and ".join(
        "{:g} to {:g} m for ".format(*volume["depths_m"][kind.key]) + kind.name.lower()
        for kind in DEBRIS_CLASSES
    )
    area = (
        "the ends of each class's 95% range"
        if volume["checked"]
        else "the model's unchecked count, which may be several times the true area"
    )
    return (
        f"From {area}, and the depths that were given: {depths}. No depth was measured. "
        "A ton is 2,000 pounds, and {} cubic yards of construction debris or {} of mixed debris, "
        "as FEMA has it."
    ).format(*volume["cubic_yards_a_ton"])


def estimate_basis(estimate: Mapping[str, Any], summary: Mapping[str, Any] | None = None) -> str:
    """`summary` is that of the map beside which it stands."""
    said = [
        f"From people's labels on {counted(estimate['tiles'], 'tile')} drawn at random. The ranges cover the "
        "luck of the draw, not the labels' own errors."
        if estimate["tiles"]
        else "People labelled every tile."
    ]
    not_ingested = summary.get("not_ingested_m2", 0) / summary["mapped_m2"] if summary else 0
    parts = {
        "About {} of the tiles can't be judged, and are in no figure.": estimate["unseen_share"],
        "Strips along the imagery's edge, {} of the ground, count at the tiles' rate.": estimate[
            "strip_share"
        ],
        "The figures leave out the {} of this map that was not ingested.": round(not_ingested, 3),
    }
    return " ".join([*said, *(words.format(share_text(share)) for words, share in parts.items() if share)])
