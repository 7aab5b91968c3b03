"""Where a source is: a path on this computer, or a URL."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from consensus.errors import DebrislabError

_SCHEME = re.compile(r"\s*([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_MISTYPED_URL = re.compile(r"https?:|://|\?.*=|^\w\w+:[^/\\]+@", re.IGNORECASE)


@dataclass(frozen=True)
class Url:
    """Shown and stored without its user, password and query, any of which may be a secret."""

    public: str
    secret: str | None = field(default=None, repr=False)
    """The address as it was typed. None in a URL from a project's records, which is never fetched."""

    def __str__(self) -> str:
        return self.public

    @property
    def name(self) -> str:
        return PurePosixPath(unquote(urlsplit(self.public).path)).name

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem


@dataclass(frozen=True)
class Listing:
    """A file that lists imagery, and that a user typed. A browser can name none, so it is led nowhere."""

    path: Path


Location = Path | Url
Given = Location | Listing
LIST_SUFFIXES = (".json", ".geojson", ".vrt", ".txt", ".csv", ".tsv", ".lst", ".list", ".urls")


def as_typed(path: Path) -> Path | Listing:
    """Only for a path from the command line or from Python."""
    return Listing(path) if path.name.lower().endswith(LIST_SUFFIXES) and not os.path.isdir(path) else path  # noqa: PTH112


def locate(text: str) -> Location:
    """What a user typed on the command line.

    >>> str(locate("https://me:secret@example.org/a.tif?signature=secret"))
    'https://example.org/a.tif'
    """
    if text.startswith("/vsi"):
        raise DebrislabError("GDAL's /vsi paths are not read. Give a file, a folder or an http(s) URL.")
    if not (scheme := _SCHEME.match(text)):
        # Reported as a missing file, a mistyped URL would be shown and stored with its secrets.
        if _MISTYPED_URL.search(text) and not os.path.lexists(text):
            raise DebrislabError("A URL is malformed. It must start with https:// or http://.")
        return Path(text)
    if scheme[1].lower() not in ("http", "https"):
        raise DebrislabError(f"{scheme[1]}:// addresses are not read. Give the file's path or https:// URL.")
    malformed = DebrislabError(
        "A URL is malformed. Copy it again, and percent-encode any / ? # or @ in its user name or password."
    )
    try:
        parts = urlsplit(text.strip())
        # An unencoded / ? or # in a password ends the host early, and leaves it no number for a port.
        if not parts.hostname or parts.port == 0:
            raise malformed
    except ValueError:
        raise malformed from None
    return Url(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}", text.strip())
