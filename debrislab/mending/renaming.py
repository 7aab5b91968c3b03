"""Another name for an event. Its tiles keep theirs, which exports and other tools' labels go by."""

from consensus.errors import DebrislabError
from db.schema.names import clean_name, name_key
from db.schema.tables import Step
from db.schema.vocabulary import StepKind
from db.tiles.events import list_events
from db.tiles.flights import list_flights
from debrislab.jobs.control import require_no_ingest
from debrislab.mending.listing import event_named
from debrislab.mending.recording import Author
from debrislab.project.opening import OpenProject


def rename_event(project: OpenProject, event: str, name: str, author: Author) -> Step:
    name = clean_name(name, "event")
    require_no_ingest(project)
    with project.store.write() as session:
        found = event_named(session, event)
        if name == found.name:
            raise DebrislabError(f"Event '{name}' has that name already.")
        for other in list_events(session):
            if other.name_key == name_key(name) and other is not found:
                raise DebrislabError(
                    f"There is an event '{other.name}' already. To make the two one, remove '{found.name}' "
                    f"with `debrislab event remove`, and add its files to '{other.name}'."
                )
        flights = [flight.id for flight in list_flights(session, found.id)]
        step = author.record(session, StepKind.RENAME, flights=flights, before=found.name, after=name)
        found.name, found.name_key = name, name_key(name)
    return step
