"""Holding back the empty frames that nobody may have opened. Tools export those just like clean ones."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from db.engines.store import Session
from db.people.accounts import find_user
from db.queue.annotations import own_answer
from db.schema.vocabulary import Stage, TileState
from db.tiles.records import get_tile
from debrislab.messages.counting import counted
from debrislab.transfer.importing.gathering import TileArrivals
from debrislab.transfer.importing.storing import has_said
from imagery.label_formats.empty_runs import unlikely_runs
from imagery.label_formats.interface import Frame

MOST_NAMED = 5
NO_SHAPE = (
    "there is not one shape in {export} that a person drew. The work may not have been begun, or the export "
    "may have dropped it, as Label Studio's COCO drops brushes: then export it again."
)
LONG_RUN = (
    "so many frames in a row have nothing drawn that the work in {export} looks unfinished: {frames}. "
    "If so, finish it and import it again."
)
WOULD_ERASE = (
    "nothing is drawn on frames of {export} where that person has drawn debris before: {frames}. "
    "If they were not opened this time, nothing needs doing."
)


def hold_back_unopened(
    session: Session, frames: Sequence[Frame], gathered: Sequence[TileArrivals]
) -> list[str]:
    """Takes their masks out of `gathered`, and returns the questions for the user."""
    empty = _EmptyFrames(session, gathered)
    exports = defaultdict(list)
    for frame in frames:
        exports[frame.export].append(frame)
    held: set[Frame] = set()
    questions = []
    for export, own in exports.items():
        own.sort(key=lambda frame: frame.number or 0)
        if any(frame.shows_work for frame in own):
            runs = _unfinished_runs([frame for frame in own if frame.number is not None], empty.expected)
            causes = {LONG_RUN: runs, WOULD_ERASE: [[frame] for frame in own if frame in empty.erasing]}
        else:
            causes = {NO_SHAPE: [own]}
        for cause, runs in causes.items():
            runs = [[one for one in run if one in empty.new and one not in held] for run in runs]
            if doubted := [frame for run in runs for frame in run]:
                held.update(doubted)
                because = cause.format(export=export, frames=_named(filter(None, runs)))
                questions.append(
                    f"Left out {counted(len(doubted), 'mask')}, as {because} If all were looked at and are "
                    "free of debris, confirm it (--confirm-empty)."
                )
    for of_tile in gathered:
        of_tile.lost_a_label |= any(arrival.frame in held for arrival in of_tile.arrivals)
        of_tile.arrivals = [arrival for arrival in of_tile.arrivals if arrival.frame not in held]
    return questions


class _EmptyFrames:
    """What the project knows of them. One frame can be several tiles."""

    def __init__(self, session: Session, gathered: Sequence[TileArrivals]) -> None:
        self.new: set[Frame] = set()
        """Their person has not said this before."""
        self.erasing: set[Frame] = set()
        matched, surprising = set(), set()
        for of_tile in gathered:
            for arrival in of_tile.arrivals:
                if (frame := arrival.frame) is None or frame.shows_work:
                    continue
                matched.add(frame)
                tile, user = get_tile(session, of_tile.tile_id), find_user(session, arrival.person)
                if user and has_said(session, tile, user, of_tile.mask(arrival, tile), stays_negative=False):
                    continue
                self.new.add(frame)
                if tile.positive or tile.state is not TileState.COMPLETE:
                    surprising.add(frame)
                earlier = user and own_answer(session, tile.id, Stage.MASK, user.id)
                if earlier and earlier.positive and frame.number is not None:
                    self.erasing.add(frame)
        self.expected = matched - surprising
        """Said before, or complete without debris."""


def _unfinished_runs(frames: Sequence[Frame], expected: set[Frame]) -> list[list[Frame]]:
    known = [frame for frame in frames if frame.shows_work is not None]
    known_empty = {index for index, frame in enumerate(known) if frame in expected}
    runs = unlikely_runs([bool(frame.shows_work) for frame in known], known_empty)
    return [known[run.start : run.stop] for run in runs]


def _named(runs: Iterable[Sequence[Frame]]) -> str:
    spans = [" to ".join(dict.fromkeys((run[0].name, run[-1].name))) for run in runs]
    return ", ".join(spans[:MOST_NAMED]) + (" and others" if spans[MOST_NAMED:] else "")
