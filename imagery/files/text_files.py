"""Text files as people save them."""

import logging

from bs4.dammit import UnicodeDammit

# Without a handler, Python prints its remarks on a file that is no text.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def decode_text(content: bytes) -> str:
    r"""Reads all that Notepad and Excel offer in Western locales: UTF-8, UTF-16 and Windows-1252.

    >>> {decode_text("María".encode(encoding)) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")}
    {'María'}
    """
    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
