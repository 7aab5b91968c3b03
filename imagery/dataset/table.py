"""tiles.csv, as we write it and as spreadsheets save it again."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from consensus.errors import DebrislabError
from imagery.dataset.layout import NEGATIVE, POSITIVE, REQUIRED_COLUMNS, SPLITS
from imagery.dataset.places import block_of
from imagery.files.spreadsheet import as_text_cell, from_text_cell
from imagery.files.text_files import decode_text

MAX_TABLE_BYTES = 200_000_000
"""About two million tiles."""
HEADER_WITHIN_LINES = 20
DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Row:
    name: str
    event: str
    split: str
    positive: bool
    tile_meters: float | None
    extra: dict[str, str] = field(default_factory=dict)
    block: str = ""
    """Worked out on reading."""


def write_table(path: Path, rows: Sequence[Row]) -> None:
    columns = [*REQUIRED_COLUMNS, "tile_meters"]
    extra_columns = list({column: None for row in rows for column in row.extra if column not in columns})
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(map(as_text_cell, columns + extra_columns))
    for row in rows:
        meters = "" if row.tile_meters is None else f"{row.tile_meters:.10g}"
        cells = [row.name, row.event, row.split, POSITIVE if row.positive else NEGATIVE, meters]
        extra = [_extra_cell(row.extra.get(column, "")) for column in extra_columns]
        writer.writerow([*map(as_text_cell, cells), *extra])
    # Without the mark, Excel reads accents wrongly and saves them so.
    text = table.getvalue()
    path.write_bytes(text.encode("ascii" if text.isascii() else "utf-8-sig"))


def _extra_cell(text: str) -> str:
    """A western longitude starts like a formula, but must stay a number."""
    return text if re.fullmatch(r"-[0-9]+(\.[0-9]+)?", text) else as_text_cell(text)


def read_table(path: Path) -> list[Row]:
    rows: list[Row] = []
    first_line: dict[str, int] = {}
    for line, cells in _records(path):
        place = f"{path}, line {line}"
        row = _parse_row(cells, place)
        if first_line.setdefault(row.name, line) != line:
            raise DebrislabError(f"{place}: {row.name!r} is also on line {first_line[row.name]}. Remove one.")
        rows.append(row)
    if not rows:
        raise DebrislabError(f"{path} lists no tiles. Add one row for each tile.")
    return rows


def _records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The line number and the cells, by column, of every row that is not blank."""
    lines = io.StringIO(_read_text(path), newline=None).readlines()
    try:
        start, delimiter, columns = _find_header(lines, path)
        reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            line = start + reader.line_num
            cells = [cell.strip() for cell in cells]
            if any(cells[len(columns) :]):
                raise DebrislabError(
                    f"{path}, line {line} has more cells than the header. "
                    f"Put quotes around a value that holds {delimiter!r}."
                )
            if any(cells) and _column_names(cells) != columns:
                yield line, dict(zip(columns, map(from_text_cell, cells), strict=False))
    except csv.Error as error:
        raise DebrislabError(f"{path} is not a CSV table ({error}). Save it as CSV UTF-8.") from error


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise DebrislabError(f"{path} is over {MAX_TABLE_BYTES // 10**6} MB. Split the dataset.")
        return decode_text(path.read_bytes())
    except OSError as error:
        raise DebrislabError(f"{path} cannot be read ({error.strerror}). Check its permissions.") from error


def _find_header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    """The header's line number, delimiter and column names. A title may stand above it."""
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES], start=1):
        for delimiter in DELIMITERS:
            columns = _column_names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
            if set(REQUIRED_COLUMNS) <= set(columns):
                for column in (*REQUIRED_COLUMNS, "tile_meters"):
                    if columns.count(column) > 1:
                        raise DebrislabError(f"{path} has two columns named {column}. Remove one.")
                return number, delimiter, columns
    raise DebrislabError(
        f"{path} has no header row with the columns {', '.join(REQUIRED_COLUMNS)}. "
        "Add it, and save the file as CSV UTF-8."
    )


def _column_names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s_-]+", "_", cell.strip().lower()) for cell in cells]


def _parse_row(cells: dict[str, str], place: str) -> Row:
    if not cells.get("name"):
        raise DebrislabError(f"{place} has no name. Give the name of the tile's image, without its suffix.")
    tile_meters = _parse_meters(cells.get("tile_meters", ""), place)
    return Row(
        name=unicodedata.normalize("NFC", cells["name"]),
        event=unicodedata.normalize("NFC", cells.get("event", "")),
        split=_one_of(cells, "split", SPLITS, place),
        positive=_one_of(cells, "label", (POSITIVE, NEGATIVE), place) == POSITIVE,
        tile_meters=tile_meters,
        block=block_of(cells, tile_meters),
    )


def _one_of(cells: dict[str, str], column: str, choices: Sequence[str], place: str) -> str:
    value = cells.get(column, "")
    if value.lower() not in choices:
        raise DebrislabError(f"{place}: {column} is {value!r}. Write one of {', '.join(choices)}.")
    return value.lower()


def _parse_meters(text: str, place: str) -> float | None:
    if not text:
        return None
    fault = DebrislabError(f"{place}: tile_meters is {text!r}. Write a positive number, such as 50 or 12.5.")
    # "1,000" is one or a thousand, depending on the spreadsheet's language.
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise fault
    try:
        meters = float(text.replace(",", "."))
    except ValueError:
        raise fault from None
    if not 0 < meters < math.inf:
        raise fault
    return meters
