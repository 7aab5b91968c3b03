"""Stored files name their format's version, so that an older debrislab never misreads a newer one's."""

import json
from typing import Any

from consensus.errors import DebrislabError
from imagery.files.text_files import decode_text


def require_known_format(version: int, newest: int, subject: object) -> None:
    if version > newest:
        raise DebrislabError(
            f"{subject} was made by a newer debrislab: it is in format {version}, and this one reads up to "
            f"{newest}. Upgrade debrislab."
        )


def parse_versioned(content: bytes, newest: int, subject: object) -> dict[str, Any]:
    """A JSON object with a `format_version`. Anything else is a `ValueError`, for the caller to word.

    >>> parse_versioned(b'{"format_version": 1}', 2, "This model")
    {'format_version': 1}
    """
    try:
        stored: dict[str, Any] = json.loads(decode_text(content))
        require_known_format(stored["format_version"], newest, subject)
    except (KeyError, TypeError, RecursionError) as error:
        raise ValueError("no format_version can be read") from error
    return stored
