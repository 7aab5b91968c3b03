"""Refusing to merge files that show the same ground at different moments (docs/imagery.md)."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from consensus.errors import DebrislabError
from imagery.ingest.bbox import Bbox
from imagery.ingest.comparing import StoredTile, differing
from imagery.ingest.grid import Grid
from imagery.ingest.header import listed
from imagery.ingest.overlaps import overlaps
from imagery.ingest.selection import without_copies
from imagery.ingest.source import Source
from imagery.ingest.surveys import Pair, judge_by_dates
from imagery.progress import Progress, silent

Command = Literal["ingest", "map"]

MOST_NAMED = 6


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
    is_new = set(new)
    everything = [*new, *(source for source in earlier if source.georeferenced and source not in is_new)]
    area = grid.area(bbox).buffer(1) if bbox else None  # Cells are cut whole.
    found = overlaps(grid, new, everything, area)
    pairs = [pair for pair in found if not pair.one.is_copy_of(pair.other)]
    verdicts = judge_by_dates(grid, pairs, everything)
    if clashes := verdicts.apart or differing(grid, verdicts.doubtful, is_new, stored, progress):
        moments = _moments(clashes, everything, is_new)
        raise SeveralMoments(_question(moments, command, by_dates=bool(verdicts.apart)), moments)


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
