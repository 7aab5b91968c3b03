"""What a lead should do next."""

from dataclasses import dataclass

from db.schema.vocabulary import JobKind, TileState
from debrislab.messages.counting import counted
from debrislab.project.opening import OpenProject
from debrislab.project.status import Status
from debrislab.project.work_left import pending_work
from debrislab.totals.due import checks_due


@dataclass(frozen=True)
class NextStep:
    advice: str
    page: str
    """Its path, with any query."""


def next_steps(project: OpenProject, status: Status) -> list[NextStep]:
    """The most pressing first. There is always one."""
    pending = pending_work(project, status)
    stuck, waiting, running = pending.stuck_tiles, pending.answers_without_tile, pending.running
    held, flagged = status.count(state=TileState.HELD), status.count(flagged=True)
    needed = status.annotators_per_tile
    checks = checks_due(project)
    candidates = [
        (JobKind.INGEST in running, "Imagery is being cut into tiles.", "imagery"),
        (
            waiting,
            f"Add again the imagery that came after the restored backup: {counted(waiting, 'answer')} on it "
            "will then count.",
            "imagery",
        ),
        (
            not status.count(),
            "Begin by adding imagery. It is cut into tiles, and the first round opens.",
            "imagery",
        ),
        (
            status.is_short_of_people,
            f"Invite your team: each tile needs {needed} people, and the team has {status.team}.",
            "people",
        ),
        (checks.to_draw, "Check the totals. So far the map has only the model's own count.", "map"),
        (
            checks.to_label,
            f"Label the check sample: the totals wait for {counted(checks.to_label, 'tile')}.",
            "label",
        ),
        (checks.to_update, "The check sample is finished. See its totals, and update the map.", "map"),
        (held, f"Settle {counted(held, 'held tile')}. They are not trained on until you do.", "review"),
        (flagged, f"Look at {counted(flagged, 'tile')} flagged as unusable.", "review"),
        (
            stuck and status.team >= needed,
            f"Nobody is left to answer {counted(stuck, 'tile')}: finish them as they are.",
            "review?shelf=stuck",
        ),
        (JobKind.RETRAIN in running, "A model is being trained. People can go on labeling.", "models"),
        (
            pending.round_is_over and JobKind.RETRAIN not in running,
            "This round is nearly done: retrain.",
            "models",
        ),
        (
            status.unfinished,
            f"Label: {counted(status.unfinished, 'tile')} in this round need answers.",
            "label",
        ),
    ]
    steps = [NextStep(advice, page) for applies, advice, page in candidates if applies]
    if not steps and status.count(state=TileState.POOL):
        return [NextStep("Go on labeling: the round tops itself up from the pool.", "label")]
    return steps or [NextStep("Every tile is done. Export the dataset, or add imagery.", "transfer")]
