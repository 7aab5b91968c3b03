"""From all that a user names to the images that it stands for."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import requests

from consensus.errors import DebrislabError
from imagery.ingest.archives import is_archive_name
from imagery.ingest.bbox import Bbox
from imagery.ingest.errors import UnreadableRaster
from imagery.ingest.finding import find_imagery
from imagery.ingest.lists.documents import load
from imagery.ingest.lists.listed import Listed
from imagery.ingest.lists.stac import Box, Crawl
from imagery.ingest.lists.url_list import listed_in
from imagery.ingest.lists.vrt import files_of
from imagery.ingest.locations import LIST_SUFFIXES, Given, Listing, Location
from imagery.progress import Progress

_TIFF_SUFFIXES = (".tif", ".tiff")


@dataclass(frozen=True)
class Gathered:
    images: list[Listed]
    problems: list[str]
    away: list[Box]
    """Where the items lie that were left out for the area."""
    met: list[Location]
    """All that was given, or named in a list."""


def gather(given: Sequence[Given], bbox: Bbox | None, margin_meters: float, progress: Progress) -> Gathered:
    """Each image once. Where a list names one that is also given itself, what the list says is kept."""
    files, problems = find_imagery([path for path in given if isinstance(path, Path)])
    met: list[Location] = [path for path in given if isinstance(path, Path)]
    images = {_identity(file): Listed(file) for file in files}
    with requests.Session() as session:
        crawl = Crawl(session, bbox, margin_meters, problems, progress)
        for one in dict.fromkeys(one for one in given if not isinstance(one, Path)):
            for listed in _images_of(one.path if isinstance(one, Listing) else one, session, crawl):
                met.append(listed.location)
                for image in _as_files(listed, problems):
                    if (key := _identity(image.location)) not in images or image != Listed(image.location):
                        images[key] = image
    return Gathered(list(images.values()), list(dict.fromkeys(problems)), crawl.away, [*met, *crawl.met])


def _identity(location: Location) -> object:
    return os.path.realpath(location) if isinstance(location, Path) else location


def _images_of(
    location: Location, session: requests.Session, crawl: Crawl, *, in_a_list: bool = False
) -> Iterator[Listed]:
    name = location.name.lower()
    crawl.met.append(location)
    if name.endswith(_TIFF_SUFFIXES) or is_archive_name(name) or (in_a_list and not name.endswith(".json")):
        yield Listed(location)
        return
    try:
        # The address of a STAC server has no suffix, and neither need an image's.
        is_list = name.endswith(LIST_SUFFIXES)
        document = load(location, session, only_json=not is_list)
        if not (is_list or document.text):
            yield Listed(location)
        elif in_a_list or document.text.lstrip().startswith("{") or name.endswith(".json"):
            yield from crawl.images(document)
        elif name.endswith(".vrt"):
            yield from files_of(document)
        elif re.match(r"\s*<(!doctype|html)", document.text, re.IGNORECASE):
            raise UnreadableRaster(location, "is a web page. Give a plain text file of URLs.")
        else:
            for listed in listed_in(document, crawl.problems):
                yield from _images_of(listed, session, crawl, in_a_list=True)
    except DebrislabError as error:
        crawl.problems.append(str(error))


def _as_files(listed: Listed, problems: list[str]) -> list[Listed]:
    if isinstance(listed.location, Path):
        files, messages = find_imagery([listed.location])
        problems += messages
        return [replace(listed, location=file) for file in files]
    if is_archive_name(listed.location.name):
        problems.append(f"{listed.location} is an archive. Download it, and give its path.")
        return []
    return [listed]
