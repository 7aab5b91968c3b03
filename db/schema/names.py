"""Names of people, events and tiles: shown as typed, matched without regard to case."""

import unicodedata

from consensus.errors import DebrislabError

MAX_NAME_LENGTH = 80


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def clean_name(name: str, of_what: str) -> str:
    cleaned = " ".join(unicodedata.normalize("NFC", name).split())
    unprintable = any(unicodedata.category(letter) in ("Cc", "Cs") for letter in cleaned)
    if not 0 < len(cleaned) <= MAX_NAME_LENGTH or unprintable:
        raise DebrislabError(f"Give the {of_what} a name of 1 to {MAX_NAME_LENGTH} printable characters.")
    return cleaned
