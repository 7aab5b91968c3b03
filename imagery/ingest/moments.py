"""Refusing to merge files that show the same ground at different moments (docs/imagery.md)."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import shapely

from consensus.errors import DebrislabError
from imagery.ingest.bbox import Bbox
from imagery.ingest.comparing import StoredTile, differing
from imagery.ingest.dates import OWN_DATES
from imagery.ingest.grid import Grid
from imagery.ingest.header import listed
from imagery.ingest.overlaps import Overlap, overlaps
from imagery.ingest.selection import without_copies
from imagery.ingest.source import Source
from imagery.progress import Progress, silent

Command = Literal["ingest", "map"]
Pair = Overlap[Source]

STRIP_SHARE = 1 / 3
"""Days of one survey share up to this much of the smaller one's ground."""
SURVEY_PAUSE_DAYS = 7
SEAM_SHARE = 0.1
"""After such a pause, for weather, a survey goes on with no more than this in common."""
MOST_NAMED = 6

_NOAA_NAME = re.compile(r"\d{8}[a-z]C\d{7}[ew]\d{6}[ns]")


@dataclass(frozen=True)
class Moment:
    """Files that go together."""

    date: datetime.date | None
    sources: tuple[Source, ...]
    earlier: bool
    """Whether they are in the flight already."""

    def __str__(self) -> str:
        return (
            f"{self.date or 'undated'}{', already in the flight' * self.earlier}: {listed(self.sources, 3)}"
        )


class SeveralMoments(DebrislabError):
    def __init__(self, message: str = "", moments: tuple[Moment, ...] = ()) -> None:
        super().__init__(message)
        self.moments = moments

    @property
    def dates(self) -> list[datetime.date]:
        """Those of the new files, if choosing one would leave others out."""
        dates = sorted({moment.date for moment in self.moments if moment.date and not moment.earlier})
        return dates if len(dates) > 1 else []


def check_one_moment(
    grid: Grid,
    new: Sequence[Source],
    earlier: Sequence[Source] = (),
    *,
    command: Command,
    bbox: Bbox | None = None,
    stored: StoredTile | None = None,
    progress: Progress = silent,
) -> None:
    """Raises `SeveralMoments` if `new` sources disagree with each other, or with `earlier` ones.

    All must fit `grid`. The `stored` tiles stand in for earlier sources that can no longer be read.
    """
    new = without_copies([source for source in new if source.georeferenced])
    everything = [*new, *(source for source in earlier if source.georeferenced and source not in new)]
    found = overlaps(grid, new, everything, grid.area(bbox) if bbox else None)
    pairs = [pair for pair in found if not pair.one.is_copy_of(pair.other)]
    apart, doubtful = _by_dates(grid, pairs, everything)
    if clashes := apart or list(differing(grid, doubtful, stored, progress)):
        moments = _moments(clashes, everything, set(new))
        raise SeveralMoments(_question(moments, command, by_dates=bool(apart)), moments)


def _by_dates(grid: Grid, pairs: Iterable[Pair], sources: Sequence[Source]) -> tuple[list[Pair], list[Pair]]:
    """The pairs that their dates set apart, and those that only their pictures can decide."""
    apart: list[Pair] = []
    doubtful: list[Pair] = []
    by_days: dict[tuple[datetime.date, datetime.date], list[Pair]] = defaultdict(list)
    for pair in pairs:
        one, other = pair.one.flown, pair.other.flown
        if one and other and one != other:
            by_days[min(one, other), max(one, other)].append(pair)
        elif not (pair.one.dated_by in OWN_DATES and pair.other.dated_by in OWN_DATES):
            doubtful.append(pair)
    outlines = defaultdict(list)
    for source in sources if by_days else ():
        outlines[source.flown].append(grid.footprint(source))
    areas = {day: shapely.union_all(shapes).area for day, shapes in outlines.items() if day}
    for (first, last), shared in by_days.items():
        days = (last - first).days
        share = shapely.union_all([pair.ground for pair in shared]).area / min(areas[first], areas[last])
        if all(first + datetime.timedelta(day) in areas for day in range(days)):
            doubtful += [pair for pair in shared if share > STRIP_SHARE and not _is_noaa_survey(pair)]
        elif days > SURVEY_PAUSE_DAYS or share > SEAM_SHARE:
            apart += shared
    return apart, doubtful


def _is_noaa_survey(pair: Pair) -> bool:
    """NOAA flies after the storm, and gives each day's strip a whole file of the same square."""
    return all(_NOAA_NAME.match(source.path.name) for source in (pair.one, pair.other))


def _moments(clashes: Sequence[Pair], sources: Sequence[Source], new: set[Source]) -> tuple[Moment, ...]:
    """The files of each date that is in a clash; by folder, and then singly, where that parts none."""

    def group(source: Source, detail: int) -> tuple[object, ...]:
        return (source not in new, source.date, source.folder, source.path.name, source.sha256)[:detail]

    detail = next((n for n in (2, 3, 4) if all(group(c.one, n) != group(c.other, n) for c in clashes)), 5)
    groups: dict[tuple[object, ...], list[Source]] = {
        group(source, detail): [] for clash in clashes for source in (clash.one, clash.other)
    }
    for source in sorted(sources, key=lambda source: str(source.path)):
        groups.get(group(source, detail), []).append(source)
    moments = (Moment(files[0].date, tuple(files), files[0] not in new) for files in groups.values())
    return tuple(sorted(moments, key=lambda one: (not one.earlier, str(one.date), str(one.sources[0].path))))


def _question(moments: Sequence[Moment], command: Command, *, by_dates: bool) -> str:
    cause = "on different dates" if by_dates else "but their pictures differ"
    named = "; ".join(map(str, moments[:MOST_NAMED]))
    if len(moments) > MOST_NAMED:
        named += f"; and {len(moments) - MOST_NAMED} more"
    dates = SeveralMoments(moments=tuple(moments)).dates
    choices = [f"Take one date with --date, such as --date {dates[-1]}."] if dates else []
    if command == "ingest":
        choices.append(
            "Add each as a flight of its own with --flight NAME, and one from before the storm with --before."
        )
        choices += [] if dates else ["A flight is dated with --date."]
    elif not dates:
        choices.append("Map the files of one moment at a time.")
    choices.append("If they do show one moment, give --one-flight: the finest then wins.")
    return f"These files show the same ground {cause}, so they were not merged ({named}). {' '.join(choices)}"
