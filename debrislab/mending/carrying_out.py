"""Doing what a plan says, and taking a mend back."""

from consensus.errors import DebrislabError, Outdated
from db.history.steps import get_step
from db.schema.tables import Flight, Step
from db.schema.vocabulary import StepKind
from db.tiles.flights import list_flights
from debrislab.jobs.control import require_no_ingest
from debrislab.jobs.facts import Mended
from debrislab.jobs.requests import Mend
from debrislab.jobs.running import run_here
from debrislab.mending.flights import change_flight, facts_of, plan_becoming
from debrislab.mending.plans import FlightChange, FlightFacts, Plan
from debrislab.mending.recording import Author
from debrislab.mending.renaming import rename_event
from debrislab.mending.splitting import plan_split
from debrislab.project.opening import OpenProject
from imagery.progress import Progress, silent

MENDS = frozenset({StepKind.RENAME, StepKind.FLIGHT, StepKind.SPLIT, StepKind.REMOVE})
CHANGED_AGAIN = "That has been changed again since. Undo the later change first."


def carry_out(project: OpenProject, plan: Plan, author: Author, progress: Progress = silent) -> Mended:
    """In this process."""
    if isinstance(plan, FlightChange) and not plan.moves_tiles:
        require_no_ingest(project)
        return Mended(finished=True, steps=[change_flight(project, plan, author).id])
    return run_here(project, Mend(plan=plan, lead_id=author.lead_id, undoes=author.undoes), progress)


def undo_mend(project: OpenProject, step: Step, lead_id: int | None) -> Step:
    """By the opposite mend, which is checked like any other."""
    details, author = step.details, Author(lead_id, step.id)
    if step.kind is StepKind.REMOVE:
        labels = f" The labels are in the backup {details['backup']}." if details["backup"] else ""
        raise DebrislabError(
            f"A removal has no undo. Ingest the files again to have their tiles back.{labels}"
        )
    flight = _flight_of(project, details.get("flights") or [details["flight_id"]])
    if step.kind is StepKind.RENAME:
        if flight.event.name != details["after"]:
            raise Outdated(CHANGED_AGAIN)
        return rename_event(project, flight.event.name, details["before"], author)
    if step.kind is StepKind.SPLIT:
        if flight.event.is_test != (details["side"] == "test"):
            raise Outdated(CHANGED_AGAIN)
        carry_out(
            project,
            plan_split(project, [flight.event.name], "train" if flight.event.is_test else "test"),
            author,
        )
    else:
        before, after, now = (
            dict(one)
            for one in (FlightFacts(**details["before"]), FlightFacts(**details["after"]), facts_of(flight))
        )
        back = {key: value for key, value in before.items() if value != after[key]}
        if any(now[key] != after[key] for key in back):
            raise Outdated(CHANGED_AGAIN)
        carry_out(
            project, plan_becoming(project, flight.event.name, flight.name, FlightFacts(**now | back)), author
        )
    with project.store.read() as session:
        return get_step(session, step.id)


def _flight_of(project: OpenProject, flight_ids: list[int]) -> Flight:
    """Steps name an event by its flights, whose ids are never given out again."""
    with project.store.read() as session:
        flight = next((flight for flight in list_flights(session) if flight.id in flight_ids), None)
    if flight is None:
        raise Outdated("Its imagery has been removed since, so there is nothing to undo.")
    return flight
