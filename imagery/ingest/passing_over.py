"""Files of a delivery that are not its picture: those of another date, heights, masks and grey bands."""

import datetime
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from consensus.errors import DebrislabError
from imagery.ingest.grid import check_fits, grid_for
from imagery.ingest.header import Header, listed
from imagery.ingest.overlaps import overlaps

Note = Callable[[str], None]

SHARE_BESIDE = 0.2
"""A grey file that shares less with any colour file is its neighbour, not another band of it."""

_NO_PICTURE = re.compile(
    r"(?<![a-z])(?:[nb]?d[est]m|chm|heights?|elevation|hillshade|masks?|clouds?|udm|saturation)(?![a-z])"
)
_MAXAR_PART = re.compile(r"(.+?)-(visual|pan|ms)(?:-.+)?")


def of_date(headers: Sequence[Header], date: datetime.date, note: Note) -> list[Header]:
    """Those of that date, and those without any, which get it."""
    others = [header for header in headers if header.date not in (None, date)]
    dates = ", ".join(sorted({str(header.date) for header in others}))
    if others and len(others) == len(headers):
        raise DebrislabError(
            f"No file is of {date}: by their tags, names or folders they are of {dates}. "
            "Give one of those as --date, or leave it out. To correct a date, put it in the file's name."
        )
    if others:
        note(f"Passed over, as of {dates} and not of {date}: {listed(others)}.")
    return [
        header if header.date else replace(header, date=date, dated_by="option")
        for header in headers
        if header.date in (None, date)
    ]


def pictures_among(
    headers: Sequence[Header], earlier: Sequence[Header], tile_meters: float, note: Note
) -> list[Header]:
    """Without those that a better kind of file outranks on the same ground, in `earlier` too."""
    lesser = set(_multispectral_beside_visual(headers))
    lesser |= _outranked([header for header in headers if header not in lesser], earlier, tile_meters)
    if passed := [header for header in headers if header in lesser]:
        note(f"Passed over, as another file shows that ground better: {listed(passed)}.")
    return [header for header in headers if header not in lesser]


def _rank(header: Header) -> int:
    """Colour, then grey, then what its name calls heights or a mask."""
    return 0 if header.is_colour else 1 + bool(_NO_PICTURE.search(header.path.stem.lower()))


def _multispectral_beside_visual(headers: Sequence[Header]) -> Iterator[Header]:
    """Maxar's `-visual` file is made from the `-pan` and `-ms` files beside it."""
    parts: dict[tuple[str, str], dict[Header, str]] = defaultdict(dict)
    for header in headers:
        if found := _MAXAR_PART.fullmatch(header.path.stem.lower()):
            parts[header.folder, found[1]][header] = found[2]
    for kinds in parts.values():
        if "visual" in kinds.values():
            yield from (header for header, kind in kinds.items() if kind != "visual")


def _outranked(headers: Sequence[Header], earlier: Sequence[Header], tile_meters: float) -> set[Header]:
    single = [header for header in headers if header.georeferenced and _rank(header)]
    placed = [header for header in (*headers, *earlier) if header.georeferenced]
    if not single or min(map(_rank, placed)) == max(map(_rank, single)):
        return set()
    grid = grid_for(min(placed, key=_rank), tile_meters)

    def fits(header: Header) -> bool:
        try:
            check_fits(header, grid)
        except DebrislabError:
            return False
        return True

    usable = set(filter(fits, placed))
    lesser = {
        grey
        for overlap in overlaps(grid, [one for one in single if one in usable], list(usable))
        for grey, better in ((overlap.one, overlap.other), (overlap.other, overlap.one))
        if _rank(better) < _rank(grey) and overlap.share >= SHARE_BESIDE and not _days_apart(grey, better)
    }
    # The outer sheets of a height model lie past the picture, and are no more of one for that.
    sheets = {header.series for header in lesser}
    has_picture = any(_rank(header) < 2 for header in usable)
    return {one for one in single if one.series in sheets or (_rank(one) == 2 and has_picture)}


def _days_apart(one: Header, other: Header) -> bool:
    """A grey picture of after the storm must not give way to a colour one of before it."""
    return bool(one.flown and other.flown and one.flown != other.flown)
