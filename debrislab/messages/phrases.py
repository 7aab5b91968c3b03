"""The parts of messages that name a flag or a command, and what a browser says in their place.

Messages are written for commands, and stored so. A row holds some words around its flag, so that a file or
an event that a user named "--crs" stays as it is. `{0}` and `{1}` stand for the message's values.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Phrase:
    command: str
    browser: str


AREA = '"Only this area"'
CRS = '"CRS"'
GSD = '"Metres per pixel"'
TILE_SIDE = '"Tile side in metres"'
MORE = 'under "More options"'
WHOSE = '"Whose labels they are"'
ONE_EVENT = f'"Match only the tiles of one event", {MORE}'
ONE_FLIGHT = f'"Match only the tiles of one flight", {MORE}'
MEANINGS = '"What these stand for"'
EVENTS = '"Events"'
SERVER_KEEPER = "whoever runs the server"

_ADDING_IMAGERY = {
    "--bbox {0} is not in degrees.": "The area {0} is not in degrees.",
    "--bbox {0} is not four numbers.": "The area {0} is not four numbers.",
    "--bbox {0} is empty, or its sides": "The area {0} is empty, or its sides",
    "--bbox {0} seems to have latitude": "The area {0} seems to have latitude",
    "--bbox {0} has latitude and longitude": "The area {0} has latitude and longitude",
    "--bbox {0} misses the imagery": "The area {0} misses the imagery",
    "in no area. Leave out --bbox.": f"in no area. Leave {AREA} empty.",
    "a part of the survey with --bbox.": f"a part of the survey with {AREA}.",
    "Check --bbox": f"Check {AREA}",
    "--crs {0} is not a map coordinate system.": "The CRS {0} is not a map coordinate system.",
    "Give it with --crs (such as --crs EPSG:26915)": f"Fill in {CRS} {MORE} (such as EPSG:26915)",
    "or the --crs given for it.": f"or the {CRS} given for it.",
    "with its metres per pixel as --gsd.": f"by filling in {GSD} {MORE}.",
    "--gsd is {0} for ": f"{GSD} is {{0}} for ",
    "--crs, --gsd or sidecar.": f"{CRS}, {GSD} or sidecar.",
    "--tile-meters is {0}. Give more": f"{TILE_SIDE} is {{0}}. Give more",
    "or --tile-meters {0} or more.": f"or add it with a {TILE_SIDE} of {{0}} or more.",
    "Leave out --tile-meters, or": f"Leave {TILE_SIDE} empty, or",
    "Try a smaller --tile-meters": f"Try a smaller {TILE_SIDE}",
}
_TELLING_MOMENTS_APART = {
    "--date {0} is not a date.": "{0} is not a date.",
    "Give one of those as --date, or leave it out.": "Give one of those dates, or none.",
    "--bands {0} is not three band numbers.": "{0} is not three band numbers.",
    "Correct --bands, or leave it out.": "Correct the band numbers, or leave them out.",
    "Take one date with --date, such as --date {0}.": "Take one date, such as {0}.",
    "of its own with --flight NAME, and one from before the storm with --before.": (
        "of its own, and mark one that is from before the storm."
    ),
    "or a new one, with --flight.": 'or a new one, as their "Flight".',
    "A flight is dated with --date.": "A flight can be given its date.",
    "one moment, give --one-flight:": "one moment, say so:",
}
_MENDING = {
    "with `debrislab event rename`": f"on the {EVENTS} page",
    "with `debrislab event split`": f"on the {EVENTS} page",
    "with `debrislab event remove`": f"on the {EVENTS} page",
    "`debrislab event list` shows": f"The {EVENTS} page shows",
    "Take only other ground, with --bbox.": f"Take only other ground, with {AREA}.",
    ". Say which, with --flight.": ". Say which.",
}
_IMPORTING_LABELS = {
    "Name the annotator (--annotator).": f"Fill in {WHOSE}.",
    "in place of --annotator (see --person)": f"in place of the name in {WHOSE}",
    "taken as final (--as-consensus)": 'taken as final (see "Take them as final")',
    "Choose an event (--event)": f"Choose an event in {ONE_EVENT}",
    "it was drawn on, with --event.": f"it was drawn on, in {ONE_EVENT}.",
    "Choose a flight (--flight)": f"Choose a flight in {ONE_FLIGHT}",
    "it was drawn on, with --flight.": f"it was drawn on, in {ONE_FLIGHT}.",
    "match by name alone (--ignore-folders).": 'tick "Match by name alone".',
    "confirm it (--confirm-empty).": 'tick "All these images are free of debris".',
    "Map it (--map) to one of:": f"Under {MEANINGS}, choose one of:",
    "Map it: --white-is low, high or no-data.": f"Under {MEANINGS}, choose low, high or no-data.",
}
_MAPPING = {
    "Choose with --zones-layer:": 'Type one or more into "Layer" under "Zones":',
    "Choose one with --roads-layer:": 'Type one into "Layer" under "Roads":',
    "several flights. Choose one with --flight:": 'several flights. Choose one under "Event":',
    "Check the files, and any --bbox.": "Check the event's files.",
    "or a world file with --crs)": f"or a world file with its {CRS})",
    "nor a map's folder. Give another --out.": f"nor a map's folder. Ask {SERVER_KEEPER} to move it away.",
    "Let it end, or give another --out.": "Let it end.",
}
_THE_PROJECT = {
    "`debrislab user list` shows the names.": 'The "People" page shows the names.',
    "A lead can run `debrislab check`.": 'A lead can press "Check now" on the "Backup" page.',
    "restore the newest backup with `debrislab restore`.": f"have {SERVER_KEEPER} restore the newest backup.",
    "`debrislab status` upgrades it.": "Starting the server again upgrades it.",
    "write it whole with `debrislab model dataset`.": "export it under Models.",
    "To index the rest, run `debrislab index`.": "The rest follow in the background.",
    "`debrislab export` writes one.": '"Export" writes one.',
    "Give a folder that `debrislab train` made.": 'Restore a backup, or press "Retrain" for a new model.',
    "can't be made in {0} ({1}). Set DEBRISLAB_CACHE to a folder you can write to.": (
        f"can't be made ({{1}}). Ask {SERVER_KEEPER} to give it a folder that can be written to."
    ),
}

PHRASES = tuple(
    Phrase(*row)
    for row in (
        _ADDING_IMAGERY | _TELLING_MOMENTS_APART | _IMPORTING_LABELS | _MENDING | _MAPPING | _THE_PROJECT
    ).items()
)
