"""The pool's likeliest tiles, by the index and by the labels so far."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from consensus.neighbourhood import promise
from consensus.selection import Floats, resemblance
from db.models.predictions import store_ranking
from db.tiles.rounds import SHUFFLE_RANGE
from db.tiles.survey import Survey, count_train, read_survey
from debrislab.project.opening import OpenProject
from debrislab.rounds.choosing import pool_start
from debrislab.search.index import SurveyIndex
from debrislab.search.index_file import ABSENT, IndexView

KNOWN_OF_EACH_KIND = 1000
USUAL_TILES = 1000
NEW_LABELS_SHARE, MOST_NEW_LABELS = 0.1, 25
NEW_LOOKS_SHARE = 0.25


class Grounds(BaseModel):
    """What a ranking was made from."""

    pool: int = 0
    positives: int = 0
    negatives: int = 0
    length: int = 0
    indexed: int = 0
    whole: str = ""

    @classmethod
    def today(cls, project: OpenProject) -> "Grounds":
        """All zero where there is nothing to rank by."""
        with project.store.read() as session:
            pool, positives, negatives = count_train(session)
        index, rounds = SurveyIndex(project), project.settings.rounds
        if not (positives and rounds.pool_sample):
            return cls()
        return cls(
            pool=pool,
            positives=positives,
            negatives=negatives,
            length=max(rounds.pool_sample, rounds.tiles),
            indexed=index.file.size(),
            whole=index.note("whole"),
        )

    def outdate(self, old: "Grounds") -> bool:
        labels = ((self.positives, old.positives), (self.negatives, old.negatives))
        return (
            (self.length, self.whole) != (old.length, old.whole)
            or old.pool - self.pool > self.length / 2
            or abs(self.indexed - old.indexed) > NEW_LOOKS_SHARE * old.indexed
            or any(abs(now - then) > min(NEW_LABELS_SHARE * then, MOST_NEW_LABELS) for now, then in labels)
        )


@dataclass(frozen=True)
class Shortlist:
    tile_ids: list[int]
    """The best first."""
    promise: Floats
    grounds: Grounds


def make_shortlist(project: OpenProject) -> Shortlist:
    """Of train tiles. One that the index lacks counts as average, so an empty index gives a random sample."""
    grounds = Grounds.today(project)
    if not grounds.length:
        return Shortlist([], np.empty(0), grounds)
    with project.store.read() as session:
        survey, start = read_survey(session), int(pool_start(session) * SHUFFLE_RANGE)
    with SurveyIndex(project).file.open() as view:
        promised = promise(_resemblance(view, survey), survey.cells, survey.positive, survey.negative)
    order = np.lexsort(((survey.shuffles - start) % SHUFFLE_RANGE, -promised))
    best = order[survey.in_pool[order]][: grounds.length]
    return Shortlist(survey.ids[best].tolist(), promised[best], grounds)


def _resemblance(view: IndexView, survey: Survey) -> Floats:
    rows, shuffled = view.rows_of(survey.keys), np.argsort(survey.shuffles)
    positives, negatives = (
        shuffled[(kind & (rows != ABSENT))[shuffled]][:KNOWN_OF_EACH_KIND]
        for kind in (survey.positive, survey.negative)
    )
    if not positives.size:
        return np.full(len(rows), np.nan)
    known, usual = np.concatenate([positives, negatives]), view.sample(USUAL_TILES).mean(axis=0)
    scores = resemblance(view.all_looks(), usual, view.looks(rows[known]), survey.positive[known])
    return np.where(rows == ABSENT, np.nan, scores[rows])


def keep_ranking(project: OpenProject, best_first: list[int], grounds: Grounds) -> None:
    store_ranking(project.store, best_first)
    SurveyIndex(project).write_note("ranked", grounds.model_dump_json())


def rank_by_index(project: OpenProject) -> int:
    """Between retrains, for the tiles that top the round up. Returns how many it ranked."""
    shortlist = make_shortlist(project)
    keep_ranking(project, shortlist.tile_ids, shortlist.grounds)
    return len(shortlist.tile_ids)


def is_outdated(project: OpenProject) -> bool:
    try:
        old = Grounds.model_validate_json(SurveyIndex(project).note("ranked"))
    except ValueError:
        old = Grounds()
    return Grounds.today(project).outdate(old)
