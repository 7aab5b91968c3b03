"""Mends in words: what one will do, and what it did."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from debrislab.jobs.facts import Mended
from debrislab.mending.plans import FlightChange, Plan, Removal, SplitChange
from debrislab.messages.counting import counted

MOST_NAMED = 5
SIDES = {"test": "the test set", "train": "training"}


def listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def removed_thing(event: str, flight: str | None, files: Sequence[str]) -> str:
    if files:
        return f"{listed(files)} from event {event}"
    return f"flight {flight} of event {event}" if flight else f"event {event}"


def flight_change_in_words(change: Mapping[str, Any]) -> str:
    """Of a plan, or of its step's details."""
    before, after = change["before"], change["after"]
    said = {
        "name": f"is called {after['name']}",
        "date": f"is dated {after['date']}" if after["date"] else "is undated",
        "is_before": "shows the ground before the storm" if after["is_before"] else "is to be labelled",
    }
    changed = " and ".join(words for key, words in said.items() if before[key] != after[key])
    return f"Flight {before['name']} of event {change['event']} now {changed}."


def plan_in_words(plan: Plan) -> list[str]:
    if isinstance(plan, Removal):
        return list(_removal(plan))
    return list(_split(plan) if isinstance(plan, SplitChange) else _flight(plan))


def _removal(plan: Removal) -> Iterator[str]:
    work = plan.work
    tiles = _counts({"tile": plan.tiles, "before tile": plan.before_tiles}) or "no tiles"
    yield f"This removes {_thing(plan)}: {tiles}, cut from {counted(plan.file_count, 'file')}."
    if plan.files:
        yield (
            f"Other files gave pixels to {plan.shared_tiles:,} of them. Any cell that other files "
            "show is cut again from those, and loses its labels if its picture changes."
        )
    if plan.unreadable:
        yield (
            "These can't be read just now, so their part of those cells will be missing until they are "
            f"ingested again: {listed(plan.unreadable)}."
        )
    if plan.needs_backup:
        labels = {"vote": work.votes, "mask": work.masks, "decision": work.decisions, "draft": work.drafts}
        labels |= {"flag": work.flags, "gold tile": work.gold, "example": work.examples}
        yield f"People have worked on {counted(work.tiles, 'tile')}: {_counts(labels)}."
        yield "That work goes too. The project is backed up first, and that backup stays until you delete it."
    else:
        yield "Nobody has labelled any of these tiles."
    if plan.trained_tiles:
        yield f"Models that were trained on {counted(plan.trained_tiles, 'tile')} of them stay as they are."
    if plan.maps:
        yield f"Deleted with them: {counted(plan.maps, 'map')}. Download any that you need first."
    if plan.zones:
        yield f"The event's zones, {plan.zones}, go too."
    if plan.roads:
        yield f"The event's roads, {plan.roads}, go too."
    yield "The imagery files themselves stay where they are. There is no Undo."


def _split(plan: SplitChange) -> Iterator[str]:
    tiles = f"{counted(plan.tiles, 'tile')} of {listed(plan.events)}"
    if plan.side == "test":
        yield f"This makes {tiles} test tiles. They are labelled without pre-labels, and never trained on."
    else:
        yield f"This makes {tiles} train and val tiles. Once a model is trained on them, they can't go back."
    yield "Their labels stay."


def _flight(plan: FlightChange) -> Iterator[str]:
    tiles = counted(plan.tiles, "tile")
    if plan.after.is_before:
        yield f"This takes {tiles} of flight {plan.before.name} out of labeling, for the before view."
    else:
        yield f"This adds {tiles} of flight {plan.before.name} to those that are labelled and mapped."
    if plan.maps:
        yield f"Deleted: {counted(plan.maps, 'map')} of it."


def mend_in_words(plan: Plan, facts: Mended) -> Iterator[tuple[bool, str]]:
    """Each sentence, with whether it tells of something that was done."""
    if isinstance(plan, Removal):
        yield from _removed(plan, facts)
    elif not facts.finished:
        yield False, "The change was not finished. Ask for it again."
    elif isinstance(plan, SplitChange):
        yield True, f"Moved {listed(plan.events)} to {SIDES[plan.side]}: {counted(plan.tiles, 'tile')}."
    else:
        yield True, flight_change_in_words(plan.model_dump())


def _removed(plan: Removal, facts: Mended) -> Iterator[tuple[bool, str]]:
    counts = {
        "removed": facts.removed,
        "cut again from other files": facts.recut,
        "unchanged": facts.unchanged,
    }
    tiles = ", ".join(f"{counted(count, 'tile')} {fate}" for fate, count in counts.items() if count)
    if facts.finished:
        yield True, f"Removed {_thing(plan)}" + (f": {tiles}." if tiles else ".")
    elif facts.steps:
        yield True, f"Began to remove {_thing(plan)}" + (f": {tiles}." if tiles else ".")
        yield False, "Remove it again to finish, or ingest its files again to have the tiles back."
    else:
        yield False, "Nothing was removed."
    if facts.backup:
        yield True, f"The labels are in the backup {facts.backup}."


def _thing(plan: Removal) -> str:
    return removed_thing(plan.event, plan.flight, list(plan.files.values()))


def _counts(by_noun: Mapping[str, int]) -> str:
    return ", ".join(counted(count, noun) for noun, count in by_noun.items() if count)
