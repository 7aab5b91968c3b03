"""A text file of URLs, as it comes from a portal, an editor or a spreadsheet."""

import re
import unicodedata
from collections.abc import Iterator

from consensus.errors import DebrislabError
from imagery.ingest.errors import UnreadableRaster
from imagery.ingest.finding import IMAGE_SUFFIXES, SIDECAR_SUFFIXES
from imagery.ingest.lists import documents
from imagery.ingest.lists.documents import Document, too_many
from imagery.ingest.locations import Location, Url

MAX_LINE_LENGTH = 20_000

_QUOTES = "\"'\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}"
_BESIDE_IMAGERY = (
    *SIDECAR_SUFFIXES,
    *(".ovr", ".aux", ".vrt", ".txt", ".csv", ".pdf", ".md5", ".htm", ".html", ".geojson"),
    *(".shp", ".shx", ".dbf", ".cpg", ".fgb", ".gpkg", ".kml", ".kmz"),
)
_KNOWN = "|".join(map(re.escape, (*IMAGE_SUFFIXES, *_BESIDE_IMAGERY, ".json", ".zip")))


def _url_pattern(delimiters: str) -> re.Pattern[str]:
    rest = rf"""[^\s"'<>|{delimiters}]"""
    quoted = r"""(?<=["<\u201c])https?://[^"<>\u201d\t]+(?=[">\u201d])"""
    # Only a known suffix tells where a name with spaces ends.
    spaced = rf"""https?://(?:(?! https?:)[^\t"<>|,;?]){{1,1000}}?(?:{_KNOWN})"""
    ending = rf"""(?:\?{rest}*|(?=$|[\s,;|)\]'"]|\.(?:\s|$)))"""
    return re.compile(f"{quoted}|{spaced}{ending}|https?://{rest}+", re.IGNORECASE)


# Outside a table, a comma or a semicolon may be a part of a query.
_IN_TEXT, _IN_TABLE = _url_pattern(""), _url_pattern(",;")


def listed_in(document: Document, problems: list[str]) -> list[Location]:
    """Without the metadata and indexes that portals list too. A list may name local files as well."""
    pattern = _IN_TABLE if document.location.name.lower().endswith(".csv") else _IN_TEXT
    found: dict[Location, None] = {}
    faults: list[str] = []
    for number, line in enumerate(document.text.splitlines(), 1):
        try:
            found |= dict.fromkeys(map(document.resolve, _references(line, pattern)))
        except DebrislabError as error:
            faults.append(f"{document.location}, line {number}: {error}")
        if len(found) + len(faults) > documents.MAX_LISTED:
            raise too_many(document.location)
    problems += faults
    wanted = [location for location in found if not _is_beside_imagery(location)]
    if any(location.name.lower().endswith(IMAGE_SUFFIXES) for location in wanted):
        wanted = [location for location in wanted if not location.name.lower().endswith(".json")]
    if not (wanted or faults):
        fault = "lists no imagery. Put the http(s) URL of one GeoTIFF on each line."
        raise UnreadableRaster(document.location, fault)
    return wanted


def _references(line: str, pattern: re.Pattern[str]) -> Iterator[str]:
    if len(line) > MAX_LINE_LENGTH:
        raise DebrislabError(f"It has over {MAX_LINE_LENGTH:,} letters. Put one URL on each line.")
    if not line.isascii():  # Copied from a page, it may hold marks that nobody sees.
        line = "".join(letter for letter in line if unicodedata.category(letter) != "Cf").replace("\xa0", " ")
    bare = line.strip(f" \t,;\x1a{_QUOTES}")
    if bare.startswith(("#", "//")):
        return
    if urls := pattern.findall(line):
        yield from (url.strip().rstrip(",;").replace("&amp;", "&") for url in urls)
    elif "://" in bare or bare.partition("?")[0].lower().endswith(IMAGE_SUFFIXES):
        yield bare


def _is_beside_imagery(location: Location) -> bool:
    name = location.name.lower()
    is_page = isinstance(location, Url) and "?" not in (location.secret or "")
    is_page = is_page and (not name or str(location).endswith("/"))
    return is_page or name.endswith(_BESIDE_IMAGERY) or ("index" in name and name.endswith(".zip"))
