"""What dates tell of two overlapping files: one survey, two moments, or nothing."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import shapely

from imagery.ingest.dates import OWN_DATES
from imagery.ingest.grid import Grid
from imagery.ingest.overlaps import Overlap
from imagery.ingest.source import Source

Pair = Overlap[Source]
_Pass = tuple[datetime.date, int]
"""A day and a resolution."""

STRIP_SHARE = 1 / 3
"""Consecutive days of one survey share up to this much of the smaller one's ground."""
PAUSE_DAYS = 7
SEAM_SHARE = 0.1
"""After a pause of up to `PAUSE_DAYS`, for weather, a survey goes on with no more than this in common."""
SHEET_SHARE = 0.2
"""Sheets of one day share less."""
OVERVIEW_RATIO = 1.9
"""A survey's mosaic is at least that much coarser than its files."""

_NOAA_NAME = re.compile(r"\d{8}[a-z]C\d{7}[ew]\d{6}[ns]")


@dataclass
class Verdicts:
    apart: list[Pair] = field(default_factory=list)
    doubtful: list[Pair] = field(default_factory=list)
    """Only their pictures can tell."""
    together: list[Pair] = field(default_factory=list)


def judge_by_dates(grid: Grid, pairs: Iterable[Pair], sources: Sequence[Source]) -> Verdicts:
    verdicts = Verdicts()
    of_two_days: dict[tuple[_Pass, ...], list[Pair]] = defaultdict(list)
    for pair in pairs:
        one, other = _pass_of(pair.one), _pass_of(pair.other)
        if one and other and one[0] != other[0]:
            of_two_days[min(one, other), max(one, other)].append(pair)
        else:
            (verdicts.together if _is_one_day(pair) else verdicts.doubtful).append(pair)
    outlines = defaultdict(list)
    for source in sources if of_two_days else ():
        outlines[_pass_of(source)].append(grid.footprint(source))
    areas = {flown: shapely.union_all(shapes).area for flown, shapes in outlines.items() if flown}
    days = {day for day, _ in areas}
    for (first, last), shared in of_two_days.items():
        span = (last[0] - first[0]).days
        is_unbroken = all(first[0] + datetime.timedelta(day) in days for day in range(span))
        share = shapely.union_all([pair.ground for pair in shared]).area / min(areas[first], areas[last])
        for pair in shared:
            if is_unbroken:
                is_survey = share <= STRIP_SHARE or _is_noaa_survey(pair)
            else:
                is_survey = share <= SEAM_SHARE and span <= PAUSE_DAYS
            if is_survey:
                verdicts.together.append(pair)
            elif is_unbroken or not (pair.one.flown and pair.other.flown):
                verdicts.doubtful.append(pair)
            else:
                verdicts.apart.append(pair)
    verdicts.doubtful = list(_without_repeated_ground(verdicts))
    return verdicts


def _pass_of(source: Source) -> _Pass | None:
    return (source.date, source.coarseness) if source.date else None


def _is_one_day(pair: Pair) -> bool:
    if pair.one.date is None or pair.other.date is None:
        return False
    dated_by = {pair.one.dated_by, pair.other.dated_by}
    if dated_by.issubset(OWN_DATES):
        return True
    return "option" not in dated_by and (pair.share < SHEET_SHARE or _is_noaa_survey(pair))


def _is_noaa_survey(pair: Pair) -> bool:
    """NOAA flies after the storm, and gives each day's strip a whole file of the same square."""
    named = [source for source in (pair.one, pair.other) if _NOAA_NAME.match(source.path.name)]
    return len(named) == 2 or (len(named) == 1 and _mosaic_in(pair) not in (None, named[0]))


def _mosaic_in(pair: Pair) -> Source | None:
    finer, coarser = sorted((pair.one, pair.other), key=lambda source: source.on_ground()[1])
    return coarser if coarser.on_ground()[1] >= OVERVIEW_RATIO * finer.on_ground()[1] else None


def _without_repeated_ground(verdicts: Verdicts) -> Iterator[Pair]:
    """Where a survey has several pictures, its mosaic can be like only one of them."""
    twice = (pair for pair in verdicts.together if pair.one.date != pair.other.date and not _mosaic_in(pair))
    repeated = shapely.STRtree([pair.ground for pair in twice])
    for pair in verdicts.doubtful:
        mosaic = _mosaic_in(pair)
        if mosaic and (pair.other if mosaic is pair.one else pair.one).date:
            near = repeated.geometries.take(repeated.query(pair.ground))
            pair = replace(pair, ground=pair.ground - shapely.union_all(near))
        if pair.ground.area:
            yield pair
