"""Names that every file system can hold."""

import hashlib
import re
import unicodedata

MAX_NAME_BYTES = 150
"""File systems allow 255; the rest is room for prefixes and suffixes."""

_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f-\x9f\ud800-\udfff]')
_LOST_AT_THE_ENDS = re.compile(r"\A[.\s]|[.\s]\Z")
_WINDOWS_DEVICE = re.compile(r"(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|\Z)", re.IGNORECASE)


def safe_file_name(text: str) -> str:
    """`text` itself where Windows, macOS and Linux can all hold it, else the nearest name that they can.

    >>> [safe_file_name(text) for text in ("José 2", "../a:b", "NUL", "")]
    ['José 2', '_._a_b', '_NUL', '_']
    """
    name = _LOST_AT_THE_ENDS.sub("_", _FORBIDDEN.sub("_", unicodedata.normalize("NFC", text)))
    if not name or _WINDOWS_DEVICE.match(name):
        name = f"_{name}"
    encoded = name.encode()
    if len(encoded) <= MAX_NAME_BYTES:
        return name
    # The hash keeps apart long names that differ only at the end.
    ending = f"-{hashlib.sha256(encoded).hexdigest()[:8]}"
    return encoded[: MAX_NAME_BYTES - len(ending)].decode(errors="ignore") + ending


class DistinctNames:
    """Hands out safe names for one folder, distinct even on a disk that ignores case.

    >>> names = DistinctNames()
    >>> [names.claim(text) for text in ("Ana", "ana", "a/b", "a:b")]
    ['Ana', 'ana-2', 'a_b', 'a_b-2']
    """

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def claim(self, text: str) -> str:
        name, number = safe_file_name(text), 1
        while name.casefold() in self._taken:
            number += 1
            name = safe_file_name(f"{text}-{number}")
        self._taken.add(name.casefold())
        return name
