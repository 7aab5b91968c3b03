"""What a command says of a map's roads, and of what changed."""

from collections.abc import Iterator
from typing import Any

from debrislab.maps.events.roads import SentRoads
from debrislab.maps.products.headline import rough_count
from debrislab.maps.products.report import range_text
from debrislab.maps.products.topic_wording import CHECKED_BASIS, doubt_text, length_text, not_compared
from debrislab.messages.counting import counted


def topics_in_words(summary: dict[str, Any]) -> Iterator[str]:
    if roads := summary["roads"]:
        doubts = {state: f" ({doubt_text(own)})" for state, own in roads["in_doubt_m"].items() if own}
        lengths = "; ".join(
            f"{length_text(meters)} {state}{doubts.get(state, '')}"
            for state, meters in roads["length_m"].items()
        )
        yield f"Roads on the map, unchecked: {lengths}. None is known to be passable."
    if change := summary["change"]:
        yield from _change_in_words(change)


def _change_in_words(change: dict[str, Any]) -> Iterator[str]:
    since = f"Since flight {change['since']['name']}"
    if checked := change["checked_debris_m2"]:
        then, now = (f"{total['value']:,} m2 ({range_text(total)})" for total in checked.values())
        yield f"{since}, as checked by people: from {then} to {now}. {CHECKED_BASIS}"
    if change["compared_m2"]:
        kinds = ("cleared", "remaining", "new")
        areas = ", ".join(f"{rough_count(change[f'{kind}_m2']):,.0f} m2 {kind}" for kind in kinds)
        yield f"{since}, by {change['basis']}: {areas}."
    for reason, m2 in not_compared(change).items():
        yield f"Not compared: {m2:,.0f} m2 where {reason}."


def sent_in_words(sent: SentRoads) -> str:
    if not sent.tiles:
        return "No tile was sent: none in the pool lies under a stretch of the list."
    tiles = counted(sent.tiles, "tile")
    return f"Added {tiles} under the worst roads to the round. This is step {sent.step} of the history."
