"""Which maps wait for a check. The overview asks, so nothing here grows with the number of tiles."""

from dataclasses import dataclass

from db.schema.vocabulary import FINISHED, UNFINISHED
from db.tiles.check_sample import sampled_states
from debrislab.maps.events.results import newest_map
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_flights


@dataclass
class ChecksDue:
    to_draw: bool = False
    to_label: int = 0
    to_update: bool = False
    """A sample is finished, and its map was made before that."""


def checks_due(project: OpenProject) -> ChecksDue:
    due = ChecksDue()
    for flight in project_flights(project):
        with project.store.read() as session:
            states = sampled_states(session, flight.id)
        due.to_label += sum(states[state] for state in UNFINISHED)
        if not (summary := (made := newest_map(project, flight)) and made.summary()):
            continue
        reported = summary["estimate"]
        if not (states or reported):
            due.to_draw = True
        elif set(states) <= set(FINISHED) and states.total() != (reported["tiles"] if reported else 0):
            due.to_update = True
    return due
