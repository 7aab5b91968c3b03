"""What a draw of some size should give, and what it costs."""

from dataclasses import dataclass

from consensus.sampling import expected_half_width, expected_positive_share
from db.schema.tables import Flight
from db.schema.vocabulary import Stage
from db.statistics.effort import recent_pace
from db.tiles import check_sample
from debrislab.maps.events.results import newest_map
from debrislab.project.opening import OpenProject
from debrislab.project.work_left import PACE_ANSWERS
from debrislab.totals.estimating import Totals

SIZES = (100, 200, 400)
GUESSED_SHARE, GUESS_WEIGHT = 0.1, 10
"""Of tiles with debris. It counts for as much as that many labelled tiles."""
GUESSED_PACE = {Stage.VOTE: 5.0, Stage.MASK: 120.0}


@dataclass(frozen=True)
class Offer:
    tiles: int
    half_width: float
    """Of the 95% range, as a share of the total."""
    seconds: float
    """Of everyone's labeling together."""


@dataclass(frozen=True)
class Forecast:
    offers: list[Offer]
    by_model: bool
    positive_share: float
    random_tiles: int
    """How many labelled tiles that share rests on."""
    pace_is_known: bool


def forecast_draws(project: OpenProject, flight: Flight, now: Totals) -> Forecast:
    with project.store.read() as session:
        positives, random_tiles = check_sample.positives_among_random(session, flight.id)
        measured = {
            stage: seconds for stage, seconds in recent_pace(session, PACE_ANSWERS).items() if seconds
        }
    by_model, pace = newest_map(project, flight) is not None, GUESSED_PACE | measured
    share = (positives + GUESSED_SHARE * GUESS_WEIGHT) / (random_tiles + GUESS_WEIGHT)
    answer_seconds = pace[Stage.VOTE] + expected_positive_share(share, by_model=by_model) * pace[Stage.MASK]

    def half_width(sampled: int) -> float:
        # Tiles that were finished outside the sample count as they are, and add no doubt.
        among = now.left + now.sampled
        return expected_half_width(sampled, among, share, by_model=by_model) * among / now.tiles

    # A finished sample shows how far the formula is off for this flight.
    found, scale = now.estimate, 1.0
    if found and found.tiles and found.debris_m2.value and half_width(found.tiles):
        scale = found.debris_m2.half_width / found.debris_m2.value / half_width(found.tiles)
    sizes = sorted({min(size, now.left) for size in (*SIZES, now.to_cover)} - {0})
    people = project.settings.labeling.annotators_per_tile
    offers = [
        Offer(size, scale * half_width(now.sampled + size), size * people * answer_seconds) for size in sizes
    ]
    return Forecast(offers, by_model, share, random_tiles, measured.keys() >= GUESSED_PACE.keys())
