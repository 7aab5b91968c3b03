"""How the team agrees, and how each person works."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean, median

from consensus.agreement import PairAgreement, mask_alpha, pairwise_agreement, vote_alpha
from consensus.scores import dice
from consensus.tendencies import Tendency, tendencies
from db.people.accounts import list_users
from db.queue.gold import beyond_checks, count_gold, gold_votes
from db.schema.tables import User
from db.schema.vocabulary import Stage
from db.statistics.effort import efforts, votes_by_tile
from db.statistics.label_scores import gold_masks
from db.statistics.overlaps import painted_tiles
from debrislab.project.opening import OpenProject
from debrislab.review.label_scores import scores_now
from debrislab.team.prelabel_effect import PrelabelEffect, prelabel_effect


@dataclass(frozen=True)
class PersonReport:
    user: User
    tendency: Tendency
    median_seconds: dict[Stage, float]
    gold: dict[Stage, tuple[float, int]]
    """The mean score, and on how many tiles."""


@dataclass(frozen=True)
class TeamReport:
    vote_alpha: float | None
    mask_alpha: float | None
    pairs: dict[tuple[int, int], PairAgreement]
    people: list[PersonReport]
    prelabels: PrelabelEffect
    gold_tiles: int
    beyond_checks: list[User]
    """Those who have met every gold tile."""

    @property
    def names(self) -> dict[int, str]:
        return {person.user.id: person.user.name for person in self.people}

    def remarks(self, user_id: int) -> list[str]:
        """What the statistics alone say of this person, if anything."""
        leanings = [person.tendency.leaning for person in self.people if person.user.id == user_id]
        led = self.prelabels.by_person.get(user_id)
        return [
            *filter(None, leanings),
            *(["accepts pre-labels unchanged"] if led and led.accepts_everything else []),
        ]


def team_report(project: OpenProject) -> TeamReport:
    with project.store.read() as session:
        painted, timed, users = painted_tiles(session), efforts(session), list_users(session)
        votes, gold_tiles, unchecked = votes_by_tile(session), count_gold(session), beyond_checks(session)
    checks = _gold_scores(project)
    overlaps = [tile.overlap for tile in painted]
    tendency_of = tendencies(overlaps)
    seconds: dict[int, dict[Stage, list[float]]] = defaultdict(lambda: defaultdict(list))
    for effort in timed:
        seconds[effort.user_id][effort.stage].append(effort.seconds)
    people = [
        PersonReport(
            user,
            tendency_of.get(user.id, Tendency()),
            _medians(seconds[user.id].items()),
            {stage: (fmean(scores), len(scores)) for stage, scores in checks[user.id].items()},
        )
        for user in users
    ]
    return TeamReport(
        vote_alpha(votes),
        mask_alpha(overlaps),
        pairwise_agreement(overlaps),
        people,
        prelabel_effect(painted, timed),
        gold_tiles,
        unchecked,
    )


def _gold_scores(project: OpenProject) -> dict[int, dict[Stage, list[float]]]:
    """By person: 1 for a right vote, and a mask's Dice."""
    scores: dict[int, dict[Stage, list[float]]] = defaultdict(lambda: defaultdict(list))
    with project.store.read() as session:
        for user_id, is_right in gold_votes(session):
            scores[user_id][Stage.VOTE].append(float(is_right))
    for mask, counts in scores_now(project, gold_masks):
        if (score := dice(counts)) is not None:
            scores[mask.author_id][Stage.MASK].append(score)
    return scores


def _medians(by_stage: Iterable[tuple[Stage, list[float]]]) -> dict[Stage, float]:
    return {stage: median(seconds) for stage, seconds in by_stage}
