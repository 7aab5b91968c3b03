"""How a map's files look when QGIS opens them."""

from pathlib import Path

from consensus.classes import DEBRIS_CLASSES
from debrislab.maps.products.topic_wording import ROAD_LOOKS
from imagery.files.atomic import write_whole
from imagery.files.qgis import Look, by_pixel_value, by_range, by_value

RASTER_STYLE_FILE = "debris.qml"

DEBRIS_STYLE = by_value("density", {kind.key: Look(kind.name, kind.colour, 150) for kind in DEBRIS_CLASSES})
GRID_STYLE = by_range(
    "debris_share",
    {
        (1e-9, 0.01): Look("Under 1% debris", (255, 224, 102), 70, 0),
        (0.01, 0.1): Look("1 to 10%", (253, 152, 39), 100, 0),
        (0.1, 0.3): Look("10 to 30%", (227, 50, 28), 120, 0),
        (0.3, 1): Look("Over 30%", (128, 0, 38), 140, 0),
    },
)
ZONES_STYLE = by_value(
    "hit",
    {
        "yes": Look("Hit", (0, 110, 255), 60, millimetres=0.5),
        "no": Look("Not hit", (150, 200, 255), 0),
        "unknown": Look("Unknown: not all of it was seen", (120, 120, 120), 90),
    },
)
ROADS_STYLE = by_value("finding", ROAD_LOOKS, lines=True)
CHANGE_STYLE = by_value(
    "change",
    {
        "cleared": Look("Cleared, unchecked", (37, 99, 235)),
        "remaining": Look("Remaining, unchecked", (253, 200, 39)),
        "new": Look("New, unchecked", (220, 38, 38)),
        "not lined up": Look("Not compared: not lined up", (107, 114, 128)),
        "corrected once": Look("Not compared: corrected on one flight", (190, 195, 205)),
    },
)


def leave_raster_style(out: Path) -> None:
    """One that is there already stays: QGIS saves a user's own style under the same name."""
    if not (out / RASTER_STYLE_FILE).exists():
        looks = {kind.value: Look(kind.name, kind.colour, 190) for kind in DEBRIS_CLASSES}
        write_whole(out / RASTER_STYLE_FILE, by_pixel_value(looks).encode())
