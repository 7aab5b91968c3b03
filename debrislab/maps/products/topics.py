"""A topic is a further question that a map answers when asked, such as which roads are blocked."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from debrislab.maps.products.facts import MapFacts
from debrislab.maps.products.geopackage import GeoPackage
from debrislab.maps.products.zones import Zones
from debrislab.maps.raster.blocks import FinishedBlocks
from imagery.progress import Progress

TOPICS = ("roads", "change")
"""Each is a key of summary.json, null unless asked for, and has a template of its name for the report."""
ROADS_FILE, CHANGE_FILE = "roads.csv", "change.csv"
ROAD_LINES_FILE, ROAD_PICTURES_FILE, OFFSETS_FILE = ".road-lines.json", ".road-pictures.json", ".offsets.json"
"""For the Map page."""


@dataclass(frozen=True)
class MapInHand:
    """What a topic reads, and where it writes."""

    blocks: FinishedBlocks
    facts: MapFacts
    zones: Sequence[Zones]
    out: Path
    package: GeoPackage
    progress: Progress


@dataclass(frozen=True)
class Findings:
    summary: dict[str, Any]
    pictures: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


Topic = Callable[[MapInHand], Findings]


def topic_files(summary_file: Path) -> list[str]:
    """Those of a finished map. A user's own roads.csv beside a map without roads is not one of them."""
    try:
        summary = json.loads(summary_file.read_bytes())
    except (FileNotFoundError, ValueError):
        return []
    roads = [ROADS_FILE, ROAD_LINES_FILE, ROAD_PICTURES_FILE] if summary.get("roads") else []
    change = summary.get("change") or {}
    return roads + [OFFSETS_FILE] * bool(change) + [CHANGE_FILE] * bool(change.get("zone_layers"))
