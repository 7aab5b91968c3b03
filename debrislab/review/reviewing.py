"""What a lead sees of the tiles under review."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from consensus.classes import Mask
from consensus.disputes import disagreement, disputed_regions
from consensus.rules.ceiling_mean import ceiling_mean
from consensus.rules.majority import lower_median
from db.engines.store import in_chunks
from db.history.steps import get_step, step_of_decision
from db.models.predictions import current_prelabel_id, prelabel_mask
from db.people.accounts import list_users
from db.queue.drafts import find_draft
from db.queue.gold import tiles_open_to_checks
from db.review import decisions
from db.review.answers import TileAnswers, answers_of, tile_answers
from db.review.shelves import ReviewFilter, review_tiles
from db.schema.tables import Decision, Draft, Flag, Tile, User
from db.schema.vocabulary import Stage
from db.tiles.records import get_tile
from db.tiles.surroundings import Surroundings, surroundings
from debrislab.project.opening import OpenProject
from debrislab.project.previews import preview
from debrislab.review.merging import Merger

THUMBNAIL_SIDE = 128


@dataclass(frozen=True)
class DisputeLayers:
    """A region is either kept, as the ceiling-mean has it, or dropped to the majority."""

    heat: NDArray[np.integer]
    regions: NDArray[np.integer]
    kept: Mask
    dropped: Mask

    @classmethod
    def of(cls, masks: Mask, tolerance_px: int) -> Self:
        return cls(
            disagreement(masks),
            disputed_regions(masks, tolerance_px),
            ceiling_mean(masks),
            lower_median(masks),
        )


@dataclass(frozen=True)
class TileReview:
    answers: TileAnswers
    basis: str
    step: int | None
    """The one that made the decision in force."""
    masks: Mask | None
    """Stacked, in the order of `answers.masks`."""
    dispute: DisputeLayers | None
    consensus: Mask
    settled: Mask | None
    reopened: Mask | None
    model: Mask | None
    around: Surroundings
    flags: Sequence[Flag]
    history: Sequence[Decision]
    draft: Draft | None
    """This lead's own, of a correction."""
    no_checks: bool
    """It is gold, and nobody in the team can get it as a check."""


def review_queue(
    project: OpenProject, wanted: ReviewFilter, count: int
) -> tuple[list[tuple[Tile, str]], int]:
    """The first `count` tiles, each with its basis, and how many there are."""
    with project.store.read() as session:
        tiles, total = review_tiles(session, wanted, count)
        merger, answered = Merger(project, session), (answers_of(session, some) for some in in_chunks(tiles))
        return [(one.tile, merger.basis(one.tile.id, one.basis)) for some in answered for one in some], total


def review_tile(project: OpenProject, lead: User, tile_id: int) -> TileReview:
    with project.store.read() as session:
        tile = get_tile(session, tile_id)
        answers, prelabel_id = tile_answers(session, tile), current_prelabel_id(session, tile)
        merger, masks = Merger(project, session), answers.stack() if answers.masks else None
        tolerance_px = project.settings.labeling.hold_tolerance_px
        return TileReview(
            answers=answers,
            basis=merger.basis(tile.id, answers.basis),
            step=step_of_decision(session, answers.decision) if answers.decision else None,
            masks=masks,
            dispute=None if masks is None else DisputeLayers.of(masks, tolerance_px),
            consensus=merger.consensus(answers),
            settled=answers.settled_mask,
            reopened=answers.reopened_mask,
            model=prelabel_mask(session, tile, prelabel_id) if prelabel_id else None,
            around=surroundings(session, tile),
            flags=answers.flags,
            history=decisions.decisions_on(session, tile),
            draft=find_draft(session, lead.id, tile.id, Stage.CORRECTION),
            no_checks=tile.gold and tile.settled and tile.id not in tiles_open_to_checks(session),
        )


def count_useless_as_checks(project: OpenProject, gold_tile_ids: set[int]) -> int:
    with project.store.read() as session:
        return len(gold_tile_ids and gold_tile_ids - tiles_open_to_checks(session))


def is_undone(project: OpenProject, step_id: int) -> bool:
    with project.store.read() as session:
        return get_step(session, step_id).undone_at is not None


def thumbnail(project: OpenProject, tile_id: int) -> Image.Image:
    """With the lead's mask, else everything that anyone marked."""
    with project.store.read() as session:
        answers = tile_answers(session, get_tile(session, tile_id))
        mask = answers.settled_mask
        if mask is None and answers.masks:
            mask = ceiling_mean(answers.stack())
    return preview(project, answers.tile, mask, THUMBNAIL_SIDE)


def decision_log(project: OpenProject) -> list[dict[str, object]]:
    def when(seconds: float | None) -> str | None:
        return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds") if seconds else None

    with project.store.read() as session:
        names = {user.id: user.name for user in list_users(session)}
        return [
            {
                "tile": tile_name,
                "decision": decision.kind,
                "by": decision.user.name,
                "at": when(decision.created_at),
                "revisions": " ".join(map(str, decision.annotation_ids)),
                "about": "; ".join(names[user_id] for user_id in decision.about_user_ids),
                "comment": decision.comment,
                "undone by": decision.undone_by and decision.undone_by.name,
                "undone at": when(decision.undone_at),
            }
            for decision, tile_name in decisions.all_decisions(session)
        ]
