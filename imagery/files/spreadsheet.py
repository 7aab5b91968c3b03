"""CSV cells that a spreadsheet shows as text and never runs as a formula."""

import re

# Apostrophes in front count too, so that escaping can be undone without doubt.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r\n])")


def as_text_cell(text: str) -> str:
    """
    >>> print(as_text_cell("=1+1"), as_text_cell("roof"))
    '=1+1 roof
    """
    return f"'{text}" if _FORMULA.match(text) else text


def from_text_cell(cell: str) -> str:
    """The inverse of `as_text_cell`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
