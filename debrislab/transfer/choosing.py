"""Which tiles go into an export, and why the others do not."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from consensus.classes import Mask, with_no_data
from consensus.errors import DebrislabError
from db.engines.store import Session
from db.review.answers import TileAnswers, tile_answers
from db.schema.vocabulary import UNFINISHED, Split, TileState
from db.statistics.counts import count_tiles
from db.tiles.check_sample import tiles_that_would_skew_scores
from db.tiles.lookups import tile_ids_by_name
from db.tiles.records import get_tile
from debrislab.messages.counting import counted
from debrislab.project.opening import OpenProject
from debrislab.review.merging import Merger
from imagery.images import Picture
from imagery.progress import Progress

PLAIN, SKEWING = "plain", "check-sample"
WHY_LEFT_OUT = {
    TileState.POOL.value: "in no round yet",
    TileState.VOTING.value: "waiting for votes",
    TileState.PAINTING.value: "waiting for masks",
    TileState.HELD.value: "held for a lead",
    TileState.COMPLETE.value: "complete",
    TileState.EXCLUDED.value: "excluded by a lead",
    PLAIN: "not georeferenced",
    SKEWING: "of the check sample that would skew the scores",
    Split.NEITHER.value: "on ground of both train and val",
}


@dataclass(frozen=True)
class ExportResult:
    tiles: int
    left_out: dict[str, int]
    """By the keys of WHY_LEFT_OUT."""
    prelabelled: int | None = None
    """Of unlabelled tiles, those that went with a pre-label."""
    notes: tuple[str, ...] = ()
    """What to look at before publishing it."""

    def why_left_out(self) -> str:
        reasons = [f"{count:,} {WHY_LEFT_OUT[reason]}" for reason, count in self.left_out.items()]
        total = counted(sum(self.left_out.values()), "tile")
        return f"Left out {total}: {', '.join(reasons)}." if reasons else "None was left out."


def _count_by_state(session: Session) -> Counter[str]:
    counts: Counter[str] = Counter()
    for group in count_tiles(session):
        counts[group.state.value] += group.tiles
    return counts


def choose_unlabelled(session: Session) -> tuple[list[int], ExportResult]:
    """The tiles of the round that wait for answers."""
    tile_ids, counts = tile_ids_by_name(session, UNFINISHED), _count_by_state(session)
    left_out = {state: counts[state] for state in WHY_LEFT_OUT if counts[state] and state not in UNFINISHED}
    result = ExportResult(len(tile_ids), left_out)
    if not tile_ids:
        raise DebrislabError(
            f"No tile is waiting for answers. {result.why_left_out()} Add tiles to the round first."
        )
    return tile_ids, result


class Chosen:
    """The tiles to export, as of one moment in the project, even while people go on labeling."""

    def __init__(
        self,
        project: OpenProject,
        session: Session,
        rule: str | None,
        include_held: bool,
        on_grid: bool = False,
        for_training: bool = False,
        as_dataset: bool = False,
    ) -> None:
        self._project, self._session, self._merger = project, session, Merger(project, session, rule)
        self.rule = self._merger.rule_name
        self._tile_ids: list[int] = []
        remaining = _count_by_state(session)
        skewing = tiles_that_would_skew_scores(session) if for_training else set()
        for tile_id in tile_ids_by_name(session, [TileState.COMPLETE, *[TileState.HELD] * include_held]):
            tile = get_tile(session, tile_id)
            # A reopened tile can be held with nobody's mask on it, and blank would then be a wrong label.
            if tile.state is TileState.HELD and not tile_answers(session, tile).masks:
                continue
            remaining[tile.state.value] -= 1
            if on_grid and tile.cell_column is None:
                remaining[PLAIN] += 1
            elif as_dataset and tile.split is Split.NEITHER:
                remaining[Split.NEITHER.value] += 1
            elif tile_id in skewing:
                remaining[SKEWING] += 1
            else:
                self._tile_ids.append(tile_id)
        left_out = {reason: remaining[reason] for reason in WHY_LEFT_OUT if remaining[reason]}
        self.result = ExportResult(len(self._tile_ids), left_out)
        if PLAIN in left_out and not self._tile_ids:
            raise DebrislabError("No complete tile is georeferenced, as this format needs. Choose another.")
        if not self._tile_ids:
            raise DebrislabError(
                f"No tile is complete yet. {self.result.why_left_out()} Label more, or settle held tiles."
            )

    def tiles(self, step: str, progress: Progress) -> Iterator[tuple[TileAnswers, Picture, Mask]]:
        """With their final masks."""
        for done, tile_id in enumerate(self._tile_ids):
            progress(step, done, len(self._tile_ids))
            answers = tile_answers(self._session, get_tile(self._session, tile_id))
            picture = self._project.picture(answers.tile)
            yield answers, picture, with_no_data(self._merger.final(answers), picture.valid)
