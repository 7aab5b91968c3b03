"""Moving events across the test line."""

from collections.abc import Sequence

from consensus.errors import DebrislabError, Outdated
from db.engines.store import Session
from db.history.steps import big_steps
from db.history.sweeps import NAMED_IN_A_DIVISION, catch_up, division_of
from db.schema.tables import Event, Step
from db.schema.vocabulary import Split, StepKind
from db.tiles import splits
from db.tiles.events import make_test_set
from db.tiles.flights import list_flights
from debrislab.mending.listing import event_named
from debrislab.mending.plans import Side, SplitChange
from debrislab.mending.recording import CHANGED, Author
from debrislab.mending.trained import models_by_tile
from debrislab.messages.counting import counted, named_models
from debrislab.project.opening import OpenProject
from debrislab.rounds.choosing import fill_round
from debrislab.splits.assigning import Splitter
from debrislab.splits.guarding import Guard
from debrislab.splits.known_ground import grid_of


def plan_split(project: OpenProject, names: Sequence[str], side: Side) -> SplitChange:
    """Those that are on that side already are passed over."""
    with project.store.read() as session:
        named = {event.id: event for event in (event_named(session, name) for name in names)}
        events = [event for event in named.values() if event.is_test != (side == "test")]
        if not events:
            raise DebrislabError(
                f"Nothing changes: that is {'a test' if side == 'test' else 'a training'} event already."
            )
        flight_ids = [flight.id for event in events for flight in list_flights(session, event.id)]
        tiles = {event: splits.placed_tiles(session, event.id) for event in events}
    guard = Guard(project, events, is_test=side == "test")
    for event in events:
        if side == "test":
            _require_unlearnt(project, event, tiles[event])
            with project.store.read() as session:
                _require_no_prelabels(session, event)
        guard.admit_event(event)
    names = [event.name for event in events]
    return SplitChange(events=names, side=side, flight_ids=flight_ids, tiles=sum(map(len, tiles.values())))


def change_split(project: OpenProject, shown: SplitChange, author: Author) -> list[Step]:
    """Each event is one short write, from which whoever opens the project after a kill can finish it."""
    if plan_split(project, shown.events, shown.side) != shown:
        raise Outdated(CHANGED)
    steps = []
    for name in shown.events:
        with project.store.read() as session:
            event = event_named(session, name)
            tiles, flights = (
                splits.placed_tiles(session, event.id),
                [one.id for one in list_flights(session, event.id)],
            )
            earlier = _last_move_to_test(session, flights)
        chosen = (
            [tile.split for tile in tiles]
            if shown.side == "test"
            else _train_or_val(project, event, tiles, earlier)
        )
        # Kept on the way to test too, so that the way back gives each tile the split that it had.
        division = {
            named.value: [tile.id for tile, split in zip(tiles, chosen, strict=True) if split is named]
            for named in NAMED_IN_A_DIVISION
        } | {"last_tile": max((tile.id for tile in tiles), default=0)}
        with project.store.write() as session:
            step = author.record(
                session, StepKind.SPLIT, len(tiles), event=name, flights=flights, side=shown.side
            )
            step.details = step.details | division
            if shown.side == "test":
                _require_no_prelabels(session, event)
                make_test_set(session, event.id)
            else:
                splits.make_training_set(session, event.id, step)
        catch_up(project.store)
        steps.append(step)
    fill_round(project)
    return steps


def _last_move_to_test(session: Session, flights: Sequence[int]) -> Step | None:
    """The step that took the event there, or whose undoing did."""
    steps = [
        one
        for one in big_steps(session)
        if one.kind is StepKind.SPLIT and set(one.details["flights"]) & set(flights)
    ]
    return max(steps, key=lambda step: step.undone_at or step.created_at, default=None)


def _train_or_val(
    project: OpenProject, event: Event, tiles: Sequence[splits.PlacedTile], earlier: Step | None
) -> list[Split]:
    splitter = Splitter(project, event, grid_of(event))
    with project.store.read() as session:  # An older debrislab let such tiles into the test set.
        given = splits.given_prelabels(session, event.id)
    splitter.keep((tile, Split.TRAIN) for tile in tiles if tile.id in given)
    if earlier:
        had = division_of(earlier, (tile.id for tile in tiles))
        splitter.keep((tile, had[tile.id]) for tile in tiles if tile.id <= earlier.details["last_tile"])
    return splitter.train_or_val(tiles)


def _require_unlearnt(project: OpenProject, event: Event, tiles: Sequence[splits.PlacedTile]) -> None:
    if trained := models_by_tile(project, tiles):
        models = named_models(sorted({model for some in trained.values() for model in some}))
        raise DebrislabError(
            f"Event '{event.name}' can't become a test event: the training of {models} used "
            f"{counted(len(trained), 'tile')} of it, and a score on those would flatter. "
            "Ingest other ground as the test event."
        )


def _require_no_prelabels(session: Session, event: Event) -> None:
    if given := len(splits.given_prelabels(session, event.id)):
        raise DebrislabError(
            f"Event '{event.name}' can't become a test event: people were given a model's pre-label on "
            f"{counted(given, 'tile')} of it, and labels that follow a model flatter it. To label it afresh, "
            "remove it with `debrislab event remove`, and ingest it as a test event."
        )
