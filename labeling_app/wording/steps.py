"""The history's steps in words, for its page and its commands."""

from db.history.forecasts import Forecast
from db.schema.tables import Step
from db.schema.vocabulary import StepKind
from debrislab.messages.counting import counted
from debrislab.project.history import Undone
from labeling_app.wording.mending import SIDES, flight_change_in_words, removed_thing

SETTINGS = {
    "annotators_per_tile": "the people who answer each tile",
    "rule": "the rule",
    "hold_tolerance_px": "the tolerance of outlines",
    "hold_share_of_debris": "the hold threshold",
    "hold_share_of_tile": "the least disputed share of a held tile",
}
ACTIONS = {
    "consensus": "Accepted the consensus on {}.",
    "majority": "Took the majority on {}.",
    "exclude": "Excluded {}.",
    "finish": "Finished {} with the answers they had.",
    "opinion": "Asked one more person about {}.",
    "undo": "Undid the decisions on {}.",
    "gold": "Made {} gold.",
    "not-gold": "Took gold off {}.",
    "dismiss-flags": "Dismissed the flags on {}.",
}


def step_in_words(step: Step) -> str:
    details, tiles = step.details, counted(step.tiles, "tile")
    match step.kind:
        case StepKind.RULES:
            changes = (
                f"{SETTINGS[key]} from {before} to {details['after'][key]}"
                for key, before in details["before"].items()
            )
            return f"Changed {', and '.join(changes)}."
        case StepKind.LEAVE_OUT:
            return (
                f"{'Left out' if details['left_out'] else 'Counted again'} the work of {details['person']}."
            )
        case StepKind.DECIDE:
            return ACTIONS.get(" ".join(details["actions"]), "Decided {}.").format(tiles)
        case StepKind.IMPORT:
            more = details["count"] - len(details["files"])
            files = ", ".join(details["files"]) + (f" and {more:,} more" if more else "")
            return f"Imported labels on {tiles}, from {files}."
        case StepKind.ADD_TILES:
            return f"Added {tiles} to the round."
        case StepKind.RETURN_TILES:
            return f"Returned {tiles} to the pool."
        case StepKind.SAMPLE:
            return f"Drew {counted(details['tiles'], 'tile')} to check the totals of {details['flight']}."
        case StepKind.RENAME:
            return f"Renamed event {details['before']} to {details['after']}."
        case StepKind.FLIGHT:
            return flight_change_in_words(details)
        case StepKind.SPLIT:
            return f"Moved {details['event']} to {SIDES[details['side']]}: {tiles}."
        case StepKind.REMOVE:
            what = removed_thing(details["event"], details["flight"], details["files"])
            backup = f" Its labels are in {details['backup']}." if details["backup"] else ""
            return f"{'Removed' if details['finished'] else 'Began to remove'} {what}: {tiles}.{backup}"


def undone_in_words(undone: Undone) -> str:
    kept = f" What was done since on {counted(undone.kept_tiles, 'tile')} stays." if undone.kept_tiles else ""
    return f"Undone: {step_in_words(undone.step)}{kept}"


def forecast_in_words(forecast: Forecast) -> list[str]:
    sentences = {
        "Finished, with the answers they have: {}.": forecast.finished,
        "Back in the queue for more answers, and out of exports until then: {}.": forecast.reopened,
    }
    said = [sentence.format(counted(count, "tile")) for sentence, count in sentences.items() if count]
    return said or ["No tile is finished or reopened by this."]
