"""The day on which a file was flown, and how far that can be trusted."""

import datetime
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path, PurePosixPath
from typing import Literal
from urllib.parse import unquote, urlsplit

from consensus.errors import DebrislabError
from imagery.ingest.locations import Location

DatedBy = Literal["catalogue", "tag", "name", "folder", "save-time", "option"]
"""The surest first. A `save-time` is TIFF's own date, which may be the flight's or that of any later save."""
OWN_DATES = ("catalogue", "tag", "name")
"""These were given to the one file. A folder or an option can give two flights one date."""

FIRST_YEAR = 1990
"""Of a date in a name. Earlier years would let more tile numbers pass for dates."""
DATED_FOLDERS = 4
"""How many folders above a file may date it."""

_FLIGHT_TAGS = (
    "EXIF_DATETIMEORIGINAL",
    "ACQUISITIONDATETIME",
    "ACQUISITIONDATE",
    "ACQUISITIONTIME",
    "DATEACQUIRED",
    "CAPTUREDATE",
    "FLIGHTDATE",
    "COLLECTDATE",
    "NITF_IDATIM",
)
_DATING_BY_SAVE = re.compile(
    "photoshop|gimp|magick|arcgis|qgis|erdas|agisoft|metashape|pix4d|global ?mapper|orthovista", re.IGNORECASE
)
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "(?P<m>sept|" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + ")"
_TIME = r"(?:(?:[01]\d|2[0-3])[0-5]\d(?:[0-5]\d)?)?"
_START, _END = r"(?<!\d)(?<!\d\.)", r"(?!\d)"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_START}(?P<y>\d{{4}})(?P<gap>[-_.: ])(?P<m>\d\d)(?P=gap)(?P<d>\d\d){_END}",
        rf"{_START}(?P<y>\d{{4}})-(?P<m>\d\d?)-(?P<d>\d\d?){_END}",
        rf"{_START}(?P<y>\d{{4}})(?P<m>\d\d)(?P<d>\d\d){_TIME}{_END}(?!\.\d)",
        rf"{_START}(?P<y>\d{{4}})[-_ ]?{_MONTH}[-_ ]?(?P<d>\d\d?){_END}",
        rf"{_START}(?P<d>\d\d?)(?:st|nd|rd|th)?[-_. ]?{_MONTH}[-_., ]*(?P<y>\d{{4}}){_END}",
        rf"(?<![a-z]){_MONTH}[-_. ]?(?P<d>\d\d?)(?:st|nd|rd|th)?[-_, ]+(?P<y>\d{{4}}){_END}",
        # Maxar's order names: 22SEP30161234-S2AS-...
        rf"{_START}(?P<y>\d\d){_MONTH}(?P<d>\d\d)\d{{6}}-",
        rf"{_START}(?P<m>\d\d?)(?P<either>[-_.])(?P<d>\d\d?)(?P=either)(?P<y>\d{{4}}){_END}",
    )
]
_PLACES = re.compile(
    r"""(?<![a-z])[enxy]=?\d{8,}(?!\d)        # e20221001
      | (?<!\d)\d{8,}[ensw](?![a-z\d])       # 20221001n
      | (?<!\d)[0-3]{12}(?!\d)               # Maxar's quadkey
      | (?<![a-z])(?:tile|quadkey|qk|id|sheet|parcel)[-_]?\d{8}(?!\d)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_NESTED = re.compile(r"(\d{4})/(\d\d)/(\d\d)")
_UPLOAD_FOLDER = re.compile(r"\d{4}-\d\d-\d\d-[0-9a-f]{8}")


def parse_date(given: str | datetime.date) -> datetime.date:
    """What a user gave as `--date`."""
    if isinstance(given, datetime.date):
        return datetime.date(given.year, given.month, given.day)
    with suppress(ValueError):
        if parts := re.fullmatch(r"(\d{4})([-/.]?)(\d\d)\2(\d\d)", given.strip()):
            return datetime.date(int(parts[1]), int(parts[3]), int(parts[4]))
    raise DebrislabError(f"--date {given!r} is not a date. Give year, month and day, such as 2022-09-30.")


def find_date(
    path: Location, tags: Mapping[str, str], listed: datetime.date | None = None
) -> tuple[datetime.date | None, DatedBy | None]:
    """`listed` is what a catalogue says of the file."""
    plain = {name.upper().replace("_", ""): value for name, value in tags.items()}
    flown = (_date_in_tag(plain.get(name.replace("_", ""), "")) for name in _FLIGHT_TAGS)
    is_edited = _DATING_BY_SAVE.search(tags.get("TIFFTAG_SOFTWARE", ""))
    found: dict[DatedBy, datetime.date | None] = {
        "catalogue": listed,
        "tag": next(filter(None, flown), None),
        "name": date_in_name(path.stem),
        "folder": _date_of_folders(_folders_above(path)),
        "save-time": None if is_edited else _date_in_tag(tags.get("TIFFTAG_DATETIME", "")),
    }
    return next(((date, by) for by, date in found.items() if date), (None, None))


def date_in_name(name: str) -> datetime.date | None:
    """The first, as a second is mostly that of the processing.

    >>> print(date_in_name("20200307aC0853900w361030n"), date_in_name("tile_32524-6161"))
    2020-03-07 None
    """
    name = _PLACES.sub(lambda place: "#" * len(place[0]), name)
    found = [(match.start(), _read(match)) for form in _FORMS for match in form.finditer(name)]
    return min(((start, date) for start, date in found if date), default=(0, None))[1]


def _read(match: re.Match[str]) -> datetime.date | None:
    year, day = int(match["y"]) + 2000 * (len(match["y"]) == 2), int(match["d"])
    month = match["m"].lower()
    number = int(month) if month.isdigit() else [name[:3] for name in _MONTHS].index(month[:3]) + 1
    readings = {_past_day(year, number, day)}
    if "either" in match.re.groupindex:
        readings.add(_past_day(year, day, number))
    dates = [date for date in readings if date and date.year >= FIRST_YEAR]
    return dates[0] if len(dates) == 1 else None


def _past_day(year: int, month: int, day: int) -> datetime.date | None:
    with suppress(ValueError):
        # It is tomorrow already in some time zones.
        if (date := datetime.date(year, month, day)) <= datetime.date.today() + datetime.timedelta(1):
            return date
    return None


def _date_in_tag(text: str) -> datetime.date | None:
    parts = re.match(r"\s*(\d{4})[-:/]?(\d\d)[-:/]?(\d\d)", text)
    date = _past_day(*map(int, parts.groups())) if parts else None
    # What a clock shows that was never set.
    return None if date in {datetime.date(year, 1, 1) for year in (1970, 1980, 2000)} else date


def _folders_above(path: Location) -> list[str]:
    """The nearest first. The names of a project and of an upload say when those were made."""
    if not isinstance(path, Path):
        return [folder.name for folder in PurePosixPath(unquote(urlsplit(path.public).path)).parents]
    within = takewhile(_may_date_a_flight, Path(os.path.abspath(path)).parents)  # noqa: PTH100
    return [folder.name for folder in islice(within, DATED_FOLDERS + 2)]


def _may_date_a_flight(folder: Path) -> bool:
    is_project = os.path.exists(folder / "debrislab.toml")  # noqa: PTH110 (Path's own may raise.)
    return not (is_project or _UPLOAD_FOLDER.fullmatch(folder.name))


def _date_of_folders(names: list[str]) -> datetime.date | None:
    for level, name in enumerate(names[:DATED_FOLDERS]):
        nested = _NESTED.fullmatch("/".join(reversed(names[level : level + 3])))
        if date := date_in_name("-".join(nested.groups()) if nested else name):
            return date
    return None
