"""Drawing a flight's check sample, or adding to it."""

from dataclasses import dataclass

import numpy as np

from consensus.errors import DebrislabError, Outdated
from consensus.estimates import next_draws
from consensus.sampling import POWER, Floats, Ids
from db.history.steps import Journal
from db.schema.tables import Flight
from db.schema.vocabulary import ChangeKind, JobKind, StepKind
from db.tiles import check_sample, rounds
from db.tiles.lookups import cells_of
from debrislab.jobs.control import running_kinds
from debrislab.maps.events.inputs import PLAIN_IMAGES
from debrislab.maps.events.results import newest_map
from debrislab.project.opening import OpenProject

USUAL_TILES = 200
MOST_TILES = 5000
"""In one draw, which is one transaction."""


@dataclass(frozen=True)
class Drawn:
    tiles: list[str]
    """Their names. Fewer than were asked for, if no more were left."""
    by_model: bool
    """Or else a plain sample, as the flight has no map."""
    step: int
    """In the history."""


def draws_so_far(project: OpenProject, flight: Flight) -> list[int]:
    with project.store.read() as session:
        return check_sample.draw_ids(session, flight.id)


def draw_sample(
    project: OpenProject,
    flight: Flight,
    count: int = USUAL_TILES,
    lead_id: int | None = None,
    *,
    seen: list[int] | None = None,
    random: np.random.Generator | None = None,
) -> Drawn:
    """`seen` is `draws_so_far`, as it was when the lead chose to draw."""
    if not 1 <= count <= MOST_TILES:
        raise DebrislabError(f"A draw takes 1 to {MOST_TILES:,} tiles. About {USUAL_TILES} is usual.")
    if flight.event.epsg is None:
        raise DebrislabError(PLAIN_IMAGES)
    if running_kinds(project) & {JobKind.INGEST, JobKind.MEND}:
        raise DebrislabError(
            "Imagery is being added or changed. Wait for that, so that the sample covers it."
        )
    with project.store.read() as session:
        tiles, _ = check_sample.flight_population(session, flight.id)
        earlier = check_sample.flight_draws(session, flight.id)
        seen = check_sample.draw_ids(session, flight.id) if seen is None else seen
        cells = np.array([tuple(row) for row in cells_of(session, flight.id)], np.int64).reshape(-1, 3)[:, 1:]
    predicted = _predicted(project, flight, cells)
    sizes = np.zeros(len(cells)) if predicted is None else predicted
    draws = next_draws(tiles, earlier, sizes, count, random or np.random.default_rng())
    if not draws:
        raise DebrislabError(
            "Every tile of this flight is labelled or in the sample, so none is left to draw."
        )

    picked = np.concatenate([draw.picked for draw in draws]).tolist()
    journal = Journal(StepKind.SAMPLE, lead_id, flight=flight.title, tiles=len(picked))
    with project.store.write() as session:
        names = check_sample.tile_names(session, picked)
        if check_sample.draw_ids(session, flight.id) != seen or len(names) < len(picked):
            raise Outdated(
                "The sample or its imagery has changed meanwhile, and nothing was drawn. Look again."
            )
        step_id = journal.begin(session)
        for draw in draws:
            check_sample.add_draw(session, flight.id, step_id, draw)
        journal.note(session, ChangeKind.JOINED, *rounds.add_to_round(session, picked))
    return Drawn(list(names), predicted is not None, step_id)


def _predicted(project: OpenProject, flight: Flight, cells: Ids) -> Floats | None:
    """A tile that came after the map gets a usual chance."""
    if (made := newest_map(project, flight)) is None:
        return None
    cover = made.debris_cover(cells, flight.event.tile_meters or 0)
    mapped = ~np.isnan(cover)
    return np.where(mapped, cover, (cover[mapped] ** POWER).mean() ** (1 / POWER)) if mapped.any() else None
