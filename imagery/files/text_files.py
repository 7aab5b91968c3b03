"""Text files as people save them."""

from bs4.dammit import UnicodeDammit


def decode_text(content: bytes) -> str:
    r"""Reads all that Notepad and Excel offer in Western locales: UTF-8, UTF-16 and Windows-1252.

    >>> {decode_text("María".encode(encoding)) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")}
    {'María'}
    """
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
