"""The way from a new project to a checked total, and the demo's tour of it."""

from dataclasses import dataclass

from db.schema.tables import Job
from db.schema.vocabulary import JobKind, JobState
from debrislab.project.milestones import Milestones
from debrislab.rounds.live.attempts import LEAST_POSITIVES
from labeling_app.wording.jobs import outcome_of

WITHOUT_WEIGHTS = "Labeling and review work without them. Smart click, pre-labels, models and maps do not."
DEMO_STAGES = {
    JobKind.FETCH_WEIGHTS: "Fetching the model's weights",
    JobKind.RETRAIN: "Training a model",
    JobKind.MAP: "Making the map",
}
_DEMO_REACHED = {
    JobKind.FETCH_WEIGHTS: "The model's weights are here.",
    JobKind.RETRAIN: "A model is trained.",
    JobKind.MAP: "The map is ready, under Map.",
}


@dataclass(frozen=True)
class Stop:
    title: str
    advice: str
    page: str
    is_reached: bool
    """A first step is done, or a stop of the tour is ready."""


def first_steps(so_far: Milestones) -> list[Stop]:
    """None once all are done."""
    steps = [
        Stop(
            "Add imagery", "It is cut into tiles, and the first round opens.", "imagery", so_far.has_imagery
        ),
        Stop("Fetch the weights", "Smart click works from then on.", "models", so_far.has_weights),
        Stop(
            "Label, with your team",
            f"Pre-labels can begin once {LEAST_POSITIVES} train tiles with debris are complete. "
            f"So far: {so_far.positives:,}.",
            "label",
            so_far.has_prelabels or so_far.positives >= LEAST_POSITIVES,
        ),
        Stop("Train a model", "Retrain when the round is nearly done.", "models", so_far.has_model),
    ]
    if so_far.can_be_mapped:
        steps += [
            Stop("Make the map", "Give it your zones and roads, if you have them.", "map", so_far.has_map),
            Stop(
                "Check the total",
                "Your team labels a random sample. Then update the map.",
                "map",
                so_far.has_checked_map,
            ),
        ]
    return [] if steps[-1].is_reached else steps


def tour(so_far: Milestones) -> list[Stop]:
    return [
        Stop(
            "Vote on tiles",
            "Say which hold debris. Hold Shift+B to see the same ground before the storm.",
            "label",
            True,
        ),
        Stop(
            "Paint with help",
            "Choose Paint, and correct the model's pre-label. Press J for smart click.",
            "label",
            so_far.has_prelabels,
        ),
        Stop("Settle a dispute", "See where three painters differ, and decide.", "review", True),
        Stop("Meet the model", "See how it scores. Retrain it with your labels.", "models", so_far.has_model),
        Stop(
            "Read the map",
            "The checked total and its range, the worst blocks, and the blocked roads.",
            "map",
            so_far.has_map,
        ),
    ]


def demo_news(job: Job) -> str:
    """Of one of the demo's jobs that has ended."""
    if job.state is JobState.DONE:
        return _DEMO_REACHED[job.kind]
    if job.kind is JobKind.FETCH_WEIGHTS and job.state is JobState.FAILED:
        return f"The model's weights are missing. {WITHOUT_WEIGHTS}\n{job.outcome}"
    return f"{DEMO_STAGES[job.kind]} stopped.\n{outcome_of(job)}"
