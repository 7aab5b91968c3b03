"""Following a STAC catalog, collection or page of items down to its images."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import requests
from pydantic import ValidationError

from consensus.errors import DebrislabError
from imagery.ingest.bbox import Bbox
from imagery.ingest.errors import UnreadableRaster
from imagery.ingest.lists import documents
from imagery.ingest.lists.documents import Document, load, too_many
from imagery.ingest.lists.listed import Listed
from imagery.ingest.lists.stac_records import Link, Record
from imagery.ingest.local import file_on_disk
from imagery.ingest.locations import Location, Url, locate
from imagery.progress import Progress

METERS_PER_DEGREE = 110_000
Box = tuple[float, float, float, float]


class Crawl:
    """Nothing is fetched of an item or a collection that lies away from `bbox`."""

    def __init__(
        self,
        session: requests.Session,
        bbox: Bbox | None,
        margin_meters: float,
        problems: list[str],
        progress: Progress,
    ) -> None:
        self._session, self._progress = session, progress
        self._area = _widened(bbox, margin_meters) if bbox else None
        self.problems = problems
        self.met: list[Location] = []
        self.away: list[Box] = []

    def images(self, first: Document) -> list[Listed]:
        waiting: deque[Location] = deque([first.location])
        seen, said_before = {first.location}, (len(self.problems), len(self.away))
        found: list[Listed] = []
        while waiting:
            self._progress("Reading the catalog", len(seen) - len(waiting), len(seen))
            self.met.append(location := waiting.popleft())
            try:
                document = first if location == first.location else load(location, self._session)
                self.met.append(document.location)
                record = _parsed(document)
                if not self._is_near(record):
                    continue
                found += self._images_in(document, record)
                waiting += (new := [one for one in self._onward(document, record) if one not in seen])
                seen.update(new)
            except DebrislabError as error:
                self.problems.append(str(error))
            if max(len(seen), len(found) + len(self.away) - said_before[1]) > documents.MAX_LISTED:
                raise too_many(first.location)
        if not found and said_before == (len(self.problems), len(self.away)):
            raise UnreadableRaster(first.location, "lists no items. Give a STAC item, or what links to some.")
        return found

    def _images_in(self, document: Document, record: Record) -> Iterator[Listed]:
        is_item = record.type == "Feature" or bool(record.properties and record.assets)
        for item in filter(self._is_near, [record] if is_item else record.features or []):
            try:
                for asset, bands in item.pictures():
                    yield Listed(_resolved(document, item, asset.address), item.date, bands)
            except DebrislabError as error:
                self.problems.append(f"{document.location}, item {item.id!r:.100}: {error}")

    def _onward(self, document: Document, record: Record) -> list[Location]:
        def links(*kinds: str) -> list[Link]:
            return [link for link in record.links if link.rel in kinds and "html" not in (link.type or "")]

        onward: list[Location] = []
        # A server's `items` repeat its `item` links, and some offer a next page after an empty one.
        pages = [] if record.features == [] else links("next")
        for link in (*(links("child", "item") or links("items")), *pages):
            try:
                if (link.method or "GET").upper() != "GET":
                    raise DebrislabError("It has more pages, which need a POST. Save them all in one file.")
                location = _resolved(document, record, link.href)
                onward.append(self._within_area(location) if link.rel == "items" else location)
            except DebrislabError as error:
                self.problems.append(f"{document.location}: {error}")
        return list(dict.fromkeys(onward))

    def _within_area(self, items: Location) -> Location:
        if not (self._area and isinstance(items, Url) and items.secret):
            return items
        west, south, east, north = self._area
        if east - west >= 360:
            return items
        west, east = ((degrees + 180) % 360 - 180 for degrees in (west, east))
        query = f"bbox={west:.6f},{max(south, -90):.6f},{east:.6f},{min(north, 90):.6f}"
        return Url(items.public, f"{items.secret}{'&' if '?' in items.secret else '?'}{query}")

    def _is_near(self, record: Record) -> bool:
        boxes = [box for box in record.boxes if all(abs(degrees) <= 360 for degrees in box)]
        if self._area is None or not boxes or any(_meet(self._area, box) for box in boxes):
            return True
        self.away += boxes
        return False


def _parsed(document: Document) -> Record:
    try:
        record = Record.model_validate_json(document.text)
    except ValidationError as error:
        # Its own text quotes the input, which may be a signed URL.
        first = error.errors()[0]
        sign = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
        raise UnreadableRaster(document.location, f"is no sound STAC ({sign}). Get a whole copy.") from None
    if not (
        record.features == [] or any(one.stac_version or one.assets for one in record.features or [record])
    ):
        raise UnreadableRaster(document.location, "is JSON, but not STAC. Give a STAC item or collection.")
    return record


def _resolved(document: Document, record: Record, reference: str) -> Location:
    """A record that was saved without its files still says where it came from."""
    location = document.resolve(reference)
    if isinstance(location, Path) and not file_on_disk(location) and not Path(reference).is_absolute():
        for link in record.links:
            with suppress(DebrislabError):
                if link.rel == "self" and isinstance(home := locate(link.href), Url):
                    return Document(home, "").resolve(reference)
    return location


def _widened(bbox: Bbox, meters: float) -> Box:
    """Its east may lie past 180."""
    rise = meters / METERS_PER_DEGREE
    run = rise / math.cos(math.radians(min(89, max(abs(bbox.south), abs(bbox.north)))))
    return bbox.west - run, bbox.south - rise, bbox.west + bbox.width + run, bbox.north + rise


def _meet(one: Box, other: Box) -> bool:
    """
    >>> _meet((179, 0, 181, 1), (-179.5, 0, -179, 1)), _meet((0, 0, 1, 1), (170, 0, -170, 1))
    (True, False)
    """

    def holds_west_of(outer: Box, inner: Box) -> bool:
        width = outer[2] - outer[0]
        return (inner[0] - outer[0]) % 360 <= (width if width >= 0 else width + 360)

    return (
        one[1] <= other[3] and other[1] <= one[3] and (holds_west_of(one, other) or holds_west_of(other, one))
    )
