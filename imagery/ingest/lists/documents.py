"""Reading a list, and finding what its references mean."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

import requests

from consensus.errors import DebrislabError
from imagery.files.text_files import decode_text
from imagery.ingest.errors import UnreadableRaster, unreadable
from imagery.ingest.local import file_on_disk, open_local
from imagery.ingest.locations import Location, Url, locate
from imagery.ingest.web import ask

MAX_DOCUMENT_BYTES = 100 * 10**6
MAX_LISTED = 100_000
"""Files, items and catalogs that one list may lead to."""
_FIRST_BYTES = 1024


@dataclass(frozen=True)
class Document:
    location: Location
    """After any redirect."""
    text: str

    def resolve(self, reference: str) -> Location:
        """Nothing on a server can name a file on this computer."""
        try:
            if isinstance(self.location, Path):
                return _from_folder(self.location.parent, reference)
            if isinstance(found := locate(urljoin(self.location.secret or "", reference)), Url):
                return found
        except ValueError:
            pass  # Its text may quote a signed URL.
        raise DebrislabError("A link is malformed, or no http(s) URL. Correct it.")


def _from_folder(folder: Path, reference: str) -> Location:
    if reference.startswith("file:"):
        return Path(url2pathname(urlsplit(reference).path))
    if isinstance(found := locate(reference), Url):
        return found
    # As Windows writes it, or as a part of a URL.
    paths = [folder / spelling for spelling in (reference, reference.replace("\\", "/"), unquote(reference))]
    # A way through ".." would put folders above the file, with their dates, that it is not in.
    paths = [Path(os.path.realpath(path)) if ".." in path.parts else path for path in paths]
    return next(filter(file_on_disk, paths), paths[0])


def too_many(location: Location) -> UnreadableRaster:
    return UnreadableRaster(location, f"leads to over {MAX_LISTED:,} files, the limit. Give a part of it.")


def load(location: Location, session: requests.Session, *, only_json: bool = False) -> Document:
    """With `only_json`, what starts otherwise is not downloaded, and its text is empty."""
    if isinstance(location, Url):
        found, content = ask(session, location, {}, partial(_download, only_json))
        size = len(content)
    else:
        try:
            file = open_local(location)
            found, size = location, file.size
            content = file.fetch(0, size) if size <= MAX_DOCUMENT_BYTES else b""
        except OSError as error:
            raise unreadable(location, error) from error
    if size > MAX_DOCUMENT_BYTES:
        fault = f"is over {MAX_DOCUMENT_BYTES // 10**6} MB, the limit for a list. Give a part of it."
        raise UnreadableRaster(location, fault)
    return Document(found, decode_text(content) if content else "")


def _download(only_json: bool, response: requests.Response) -> tuple[Location, bytes]:
    content: bytes = response.raw.read(_FIRST_BYTES, decode_content=True)
    if only_json and not content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return locate(response.url), b""
    parts, size = [content], len(content)
    while size <= MAX_DOCUMENT_BYTES and (part := response.raw.read(2**20, decode_content=True)):
        parts.append(part)
        size += len(part)
    return locate(response.url), b"".join(parts)
