"""Mapping a flight for the Map page: the model's answer, with people's labels wherever there are any."""

import time
from collections.abc import Callable
from dataclasses import replace

from db.models.catalogue import get_model
from db.schema.tables import Flight
from db.tiles.flights import get_flight
from debrislab.demo.project import demo_notes
from debrislab.jobs.context import JobContext
from debrislab.jobs.facts import Mapped
from debrislab.jobs.requests import MapEvent
from debrislab.labeling.guidelines import what_counts_as_debris
from debrislab.maps.change.topic import ChangeTopic
from debrislab.maps.events.earlier import flights_to_map
from debrislab.maps.events.inputs import flight_imagery
from debrislab.maps.events.labels import HumanLabels
from debrislab.maps.events.results import EventMap
from debrislab.maps.events.roads import stored_roads, take_roads
from debrislab.maps.events.zones import stored_zones, take_zones
from debrislab.maps.products import MapFacts, ModelScores
from debrislab.maps.raster.blocks import FinishedBlocks
from debrislab.maps.running.run import MapOptions, MapResult, make_map
from debrislab.messages.browser import for_browser
from debrislab.messages.counting import counted, rough_time
from debrislab.rounds.held_out_scores import scores_on_test
from debrislab.totals.depths import event_depths
from debrislab.totals.estimating import flight_totals
from imagery.progress import Progress
from training.model_card import read_card
from training.scoring.pooling import assess

SECONDS_BEFORE_ESTIMATE = 3


def run_event_map(context: JobContext, request: MapEvent) -> None:
    with context.project.store.read() as session:
        flight = get_flight(session, request.flight_id)
        since = get_flight(session, request.since_id) if request.since_id else None
        get_model(session, request.model_id)
    flights = flights_to_map(context.project, request.model_id, flight, since)
    take_zones(context, request, flight.event_id)
    take_roads(context, request, flight.event_id)
    change = None
    for earlier in flights[:-1]:
        made = _map_flight(context, earlier, request.model_id, change, f"Flight {earlier.name}: ")
        change = ChangeTopic(made.blocks, made.facts, earlier.id, earlier.name, earlier.date)
    made = _map_flight(context, flight, request.model_id, change)
    with context.recording(Mapped) as facts:
        facts.mapped_m2, facts.problems, facts.finished = made.summary["mapped_m2"], list(made.failures), True


def _map_flight(
    context: JobContext, flight: Flight, model_id: int, since: ChangeTopic | None, heading: str = ""
) -> MapResult:
    project, event = context.project, flight.event
    progress = TimeLeft(lambda step, done, total: context.progress(f"{heading}{step}", done, total))
    with project.store.read() as session:
        model_folder = project.folder / get_model(session, model_id).folder
    progress("Checking the imagery", 0, 0)
    imagery = flight_imagery(project, flight, progress)
    own_scale = read_card(model_folder).tile_meters

    def with_labels(blocks: FinishedBlocks, facts: MapFacts) -> tuple[FinishedBlocks, MapFacts]:
        labels = HumanLabels(project, flight, blocks, progress)
        notes = [*demo_notes(project, event), *facts.notes, *imagery.notes]
        if own_scale is None:
            notes.append(f"The model records no scale, so it was run on {event.tile_meters:g} m tiles.")
        told = replace(
            facts, title=flight.title, model=f"model {model_id}", sources=imagery.names, notes=notes
        )
        if flight.date != min(facts.dates, default=None):  # A lead corrected what the files say.
            told = replace(told, dates=[flight.date] if flight.date else [])
        on_test = scores_on_test(project, [model_id]).get(model_id)
        if on_test and on_test.positives:
            told = replace(told, scores=ModelScores.of("test", assess(on_test.counts, on_test.places)))
        failures = [for_browser(project, failure) for failure in facts.failures]  # They go into the report.
        if labels.excluded:
            notes.append(f"Not seen, and in no figure: {counted(labels.excluded, 'excluded tile')}.")
        labelled_m2, strips_m2, not_ingested_m2 = labels.ground_m2(progress)
        totals = flight_totals(project, flight, round(strips_m2, 2))
        return blocks.amended(labels.amend), replace(
            told,
            failures=failures,
            labelled_m2=labelled_m2,
            ground=labels.ground,
            estimate=totals.estimate,
            estimate_lacks=totals.missing,
            strips_m2=strips_m2,
            not_ingested_m2=not_ingested_m2,
            counts_as_debris=what_counts_as_debris(project),
        )

    options = MapOptions(
        tile_meters=own_scale or event.tile_meters,
        bbox=imagery.bbox,
        zones=stored_zones(project, event.id),
        roads=stored_roads(project, event.id),
        since=since,
        overwrite=True,
        depths=event_depths(event),
        device=project.settings.training.device,
    )
    return make_map(
        model_folder,
        imagery.sources,
        EventMap(project, flight.id, model_id).folder,
        options,
        progress,
        failures=imagery.left_out,
        revise=with_labels,
        epsg=event.epsg,
        note=context.say,
    )


class TimeLeft:
    """A `Progress` that adds the time left to each step's name, from the step's pace so far."""

    def __init__(self, progress: Progress, clock: Callable[[], float] = time.monotonic) -> None:
        self._progress, self._clock = progress, clock
        self._step, self._began_with = "", 0
        self._first_advance: tuple[float, int] | None = None

    def __call__(self, step: str, done: int, total: int) -> None:
        if step != self._step:
            self._step, self._began_with, self._first_advance = step, done, None
        # Timed from the first advance: loading the model, and work resumed, say nothing of the pace.
        if self._first_advance is None and done > self._began_with:
            self._first_advance = self._clock(), done
        since, done_then = self._first_advance or (self._clock(), done)
        seconds = self._clock() - since
        if seconds >= SECONDS_BEFORE_ESTIMATE and done > done_then:
            step = f"{step} ({rough_time(seconds * (total - done) / (done - done_then))} left)"
        self._progress(step, done, total)
