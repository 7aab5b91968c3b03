"""Scores against the labels as they are now. Each is kept until its label changes: masks are slow to read."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from consensus.errors import StoreUnavailable
from consensus.scores import Confusion, confusion
from db.engines.store import Session
from db.review.answers import tile_answers
from db.schema.tables import LabelScore
from db.statistics.label_scores import Scored
from debrislab.project.opening import OpenProject
from debrislab.review.merging import Merger


def scores_now(
    project: OpenProject, find: Callable[[Session], list[Scored]]
) -> list[tuple[Scored, Confusion]]:
    """All of one moment, so that labels which arrive meanwhile favour nobody."""
    scores, renewed = [], []
    with project.store.read() as session:
        found = find(session)
        if not found:
            return []
        merger = Merger(project, session)
        for scored in found:
            tile, score = scored.tile, scored.last
            basis = merger.basis(tile.id, tile.basis)
            if score is None or score.basis != basis:
                counts = confusion(merger.final(tile_answers(session, tile)), scored.mask(session))
                score = LabelScore(
                    tile_id=tile.id, subject=scored.subject, basis=basis, confusion=counts.ravel().tolist()
                )
                renewed.append(score)
            scores.append((scored, np.array(score.confusion, np.int64).reshape(3, 3)))
    with suppress(StoreUnavailable):  # They are right all the same, as on a full disk.
        project.store.in_turns(renewed, lambda session, score: session.merge(score))
    return scores
