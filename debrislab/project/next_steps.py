"""How much work is left, and what a lead should do next."""

from dataclasses import dataclass

from db.queue.waiting_answers import count_without_tile
from db.review.shelves import ReviewFilter, Shelf, count_matching
from db.schema.vocabulary import JobKind, Stage, TileState
from db.statistics.counts import count_unanswered
from db.statistics.effort import recent_pace
from debrislab.jobs.control import running_kinds
from debrislab.messages.counting import counted
from debrislab.project.opening import OpenProject
from debrislab.project.status import Status
from training.backbones.weights import weights_present

PACE_ANSWERS = 2000
NEARLY_DONE = 0.1


@dataclass(frozen=True)
class HoursLeft:
    """Hours of one person's active labeling."""

    in_round: float
    in_pool: float


@dataclass(frozen=True)
class NextStep:
    advice: str
    page: str
    """Its path, with any query."""


def hours_left(project: OpenProject, status: Status) -> HoursLeft | None:
    """At the pace of the newest answers, and with as many positives as so far. None until both are known."""
    with project.store.read() as session:
        pace, unseen = recent_pace(session, PACE_ANSWERS), count_unanswered(session)
    per_vote, per_mask = pace.get(Stage.VOTE), pace.get(Stage.MASK)
    if per_vote is None or per_mask is None:
        return None
    # A tile that has only "no" votes so far is taken to have no debris.
    seen = status.count() - status.count(state=TileState.POOL) - unseen
    painting_per_tile = status.count(positive=True) / max(seen, 1) * status.annotators_per_tile * per_mask
    in_round = (
        sum(group.votes_wanted for group in status.groups) * per_vote
        + sum(group.masks_wanted for group in status.groups) * per_mask
        + unseen * painting_per_tile
    )
    in_pool = status.count(state=TileState.POOL) * (status.annotators_per_tile * per_vote + painting_per_tile)
    return HoursLeft(in_round / 3600, in_pool / 3600)


def next_steps(project: OpenProject, status: Status) -> list[NextStep]:
    """The most pressing first. There is always one."""
    with project.store.read() as session:
        stuck = count_matching(session, ReviewFilter(Shelf.STUCK))
        waiting = count_without_tile(session)
    running, needed = running_kinds(project), status.annotators_per_tile
    held, flagged = status.count(state=TileState.HELD), status.count(flagged=True)
    fresh = status.count(state=TileState.COMPLETE, round=status.round)
    round_is_over = fresh and status.unfinished <= NEARLY_DONE * status.count(round=status.round)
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
        (held, f"Settle {counted(held, 'held tile')}. They are not trained on until you do.", "review"),
        (flagged, f"Look at {counted(flagged, 'tile')} flagged as unusable.", "review"),
        (
            stuck and not status.is_short_of_people,
            f"Nobody is left to answer {counted(stuck, 'tile')}: finish them as they are.",
            "review?shelf=stuck",
        ),
        (JobKind.RETRAIN in running, "A model is being trained. People can go on labeling.", "models"),
        (round_is_over and JobKind.RETRAIN not in running, "This round is nearly done: retrain.", "models"),
        (
            status.unfinished,
            f"Label: {counted(status.unfinished, 'tile')} in this round need answers.",
            "label",
        ),
        (
            not weights_present(project.settings.training.backbone),
            "The model's weights are not on this computer. Fetch them while you have internet.",
            "models",
        ),
    ]
    steps = [NextStep(advice, page) for applies, advice, page in candidates if applies]
    if not steps and status.count(state=TileState.POOL):
        return [NextStep("Go on labeling: the round tops itself up from the pool.", "label")]
    return steps or [NextStep("Every tile is done. Export the dataset, or add imagery.", "transfer")]
