"""A flight's totals as they stand now, or what they lack."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from consensus.classes import HIGH, LOW
from consensus.estimates import Estimate, estimate_totals, gaps_in, tiles_to_cover
from db.engines.store import Session
from db.schema.tables import Flight
from db.schema.vocabulary import UNFINISHED, TileState
from db.statistics.label_scores import Scored, empty_masks
from db.tiles import check_sample
from debrislab.ingest.stored_tiles import cell_of
from debrislab.maps.events.results import newest_map
from debrislab.maps.products.ground import ground_scale
from debrislab.maps.products.headline import volume_of
from debrislab.messages.counting import counted
from debrislab.project.opening import OpenProject
from debrislab.review.label_scores import scores_now
from debrislab.totals.depths import event_depths


@dataclass(frozen=True)
class Totals:
    estimate: Estimate | None
    """Rounded to what its ranges support. None until there is a sample that can give one."""
    volume: dict[str, Any] | None
    """As in summary.json, once there are an estimate and depths."""
    sampled: int
    unfinished: int
    held: int
    """Like `unfinished`, of the sampled tiles."""
    uncovered: int
    """Tiles that had no chance of being drawn, and are not labelled."""
    to_cover: int
    """How many of those a draw should take."""
    left: int
    """Tiles that can still be drawn."""
    tiles: int

    @property
    def missing(self) -> str | None:
        """What a sample that has been drawn still lacks."""
        lacks = {
            "Still being labelled: {} of the check sample.": self.unfinished,
            "Held for a lead to settle or exclude: {} of the check sample.": self.held,
            "Added or reopened since the draw: {}. Add to the sample to cover them.": self.uncovered,
        }
        said = [sentence.format(counted(count, "tile")) for sentence, count in lacks.items() if count]
        return " ".join(said) or None


def flight_totals(project: OpenProject, flight: Flight, strips_m2: float | None = None) -> Totals:
    """Only a map measures the strips along the imagery's edge. By default they are the newest one's."""
    if strips_m2 is None:
        summary = (made := newest_map(project, flight)) and made.summary()
        strips_m2 = summary.get("strips_m2", 0.0) if summary else 0.0
    now = _Moment(flight)
    scores = scores_now(project, now.read)
    m2 = np.zeros((len(now.tiles.ids), 2))
    for scored, confusion in scores:
        column, row, meters = cell_of(tile := scored.tile)
        assert flight.event.epsg
        scale = ground_scale(flight.event.epsg, (column + 0.5) * meters, (row + 0.5) * meters)
        pixel_m2 = meters**2 / (tile.width * tile.height) * scale
        m2[np.searchsorted(now.tiles.ids, tile.id)] = confusion.sum(axis=1)[[LOW, HIGH]] * pixel_m2
    tile_m2 = (flight.event.tile_meters or 0) ** 2
    estimate = (
        estimate_totals(now.tiles, now.draws, m2, now.excluded, tile_m2, strips_m2) if len(m2) else None
    )
    estimate = estimate and estimate.rounded()
    unfinished, held = sum(now.states[state] for state in UNFINISHED), now.states[TileState.HELD]
    return Totals(
        estimate,
        volume_of(estimate, None, event_depths(flight.event)),
        sampled=now.states.total(),
        unfinished=unfinished,
        held=held,
        uncovered=len(gaps_in(now.tiles, now.draws).uncovered) if now.draws else 0,
        to_cover=tiles_to_cover(now.tiles, now.draws),
        left=int((~now.tiles.finished).sum()) - unfinished - held,
        tiles=len(m2),
    )


class _Moment:
    """The sample and the labels, from one transaction."""

    def __init__(self, flight: Flight) -> None:
        self._flight_id = flight.id

    def read(self, session: Session) -> list[Scored]:
        self.tiles, self.excluded = check_sample.flight_population(session, self._flight_id)
        self.draws = check_sample.flight_draws(session, self._flight_id)
        self.states: Counter[TileState] = check_sample.sampled_states(session, self._flight_id)
        may_count = self.draws or self.tiles.finished.all()
        return empty_masks(session, self._flight_id) if may_count else []
