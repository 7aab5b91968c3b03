"""What a command says of a map's roads, and of what changed."""

from collections.abc import Iterator
from typing import Any

from debrislab.maps.events.roads import SentRoads
from debrislab.maps.products.headline import rough_count
from debrislab.maps.products.topic_wording import length_text
from debrislab.messages.counting import counted


def topics_in_words(summary: dict[str, Any]) -> Iterator[str]:
    if roads := summary["roads"]:
        lengths = ", ".join(f"{length_text(meters)} {state}" for state, meters in roads["length_m"].items())
        yield f"Roads on the map, unchecked: {lengths}. None is known to be passable."
    if (change := summary["change"]) and change["compared_m2"]:
        kinds = ("cleared", "remaining", "new")
        areas = ", ".join(f"{rough_count(change[f'{kind}_m2']):,.0f} m2 {kind}" for kind in kinds)
        yield f"Since flight {change['since']['name']}, by the maps' unchecked counts: {areas}."


def sent_in_words(sent: SentRoads) -> str:
    if not sent.tiles:
        return "No tile was sent: none in the pool lies under a narrowed or blocked stretch of the list."
    tiles = counted(sent.tiles, "tile")
    return f"Added {tiles} under the worst roads to the round. This is step {sent.step} of the history."
