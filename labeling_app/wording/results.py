"""What the library's use cases return, in words."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from debrislab.backup.checking import Report
from debrislab.backup.writing import WrittenBackup
from debrislab.ingest.options import IngestResult
from debrislab.messages.counting import counted, in_bytes, named_models
from debrislab.project.status import Status
from debrislab.rounds.model_deletion import Deletion
from debrislab.transfer.choosing import ExportResult
from debrislab.transfer.importing import ImportResult
from imagery.label_formats.legend import CLASS_NAMES

MOST_LISTED = 20


def ingest_in_words(result: IngestResult) -> str:
    details = {
        "Already in the project: {}.": (result.known_files, "file"),
        "Made before the last ingest was stopped: {}.": (result.cut_before, "tile"),
        "Completed or sharpened by the new imagery: {}.": (result.tiles["improved"], "tile"),
        "Left as they were, because people have opened them or a source is missing: {}.": (
            result.tiles["kept"],
            "tile",
        ),
        "Left out, as under half covered: {}.": (result.under_covered, "cell"),
        "Joined the open round: {}.": (result.joined_round, "tile"),
    }
    lines = [line.format(counted(*amount)) for line, amount in details.items() if amount[0]]
    flight = f"flight {result.flight} of " if result.flight else ""
    added = f"Added {counted(result.added, 'tile')} to {flight}event {result.event}."
    if result.is_before:
        added += " They show the ground before the storm, and are not labelled."
    return "\n".join([added, *lines, *result.notes])


def export_in_words(result: ExportResult) -> str:
    tiles = counted(result.tiles, "tile")
    if result.prelabelled is not None:
        tiles = f"{tiles} to be labelled, {result.prelabelled:,} with a pre-label"
    return "\n".join([f"Exported {tiles}. {result.why_left_out()}", *result.notes])


def import_in_words(result: ImportResult) -> str:
    verb = "Dry run: nothing was changed. Would import" if result.is_dry_run else "Imported"
    counts = {
        "Taken as final": result.finals,
        "Already in the project, and left as they are": result.unchanged,
        "Not taken as final, as a lead has decided the tile": result.overruled,
        **result.notes,
    }
    people = [
        f"{name} {count:,}{' (new here)' if name in result.new_people else ''}"
        for name, count in sorted(result.by_person.items())
    ]
    classes = [
        f"{name} as {meaning}"
        for name, value in sorted(result.classes.items())
        if name != (meaning := "not drawn" if value is None else CLASS_NAMES[value])
    ]
    return "\n".join(
        [
            f"{verb} {counted(result.imported, 'mask')}.",
            *([f"By: {_listed(people)}."] if people else []),
            *([f"Read {_listed(classes)}."] if classes else []),
            *(f"{what}: {count:,}." for what, count in counts.items() if count),
        ]
    )


def _listed(items: Iterable[str]) -> str:
    shown = list(islice(items, MOST_LISTED + 1))
    return ", ".join(shown[:MOST_LISTED]) + (" and more" if len(shown) > MOST_LISTED else "")


def deletion_in_words(plan: Deletion) -> list[str]:
    names = named_models([model.id for model in plan.models])
    return [
        f"Deleting {names} frees {in_bytes(plan.size)}. Training sets go with their models.",
        *(
            f"The map of {event} by model {model_id} goes too. No backup holds it: download it first."
            for (model_id, _), event in plan.maps.items()
        ),
        *(
            f"Model {model.id} is an imported one, so later retrains can no longer start from it."
            for model in plan.models
            if model.imported
        ),
        "Every label stays. This can't be undone, but by restoring an earlier backup.",
    ]


def backup_in_words(backup: WrittenBackup) -> str:
    return f"Wrote {backup.path} ({backup.size / 10**6:,.1f} MB)."


def check_in_words(report: Report) -> str:
    head = "\n".join([verdict_in_words(report.checked, len(report.problems)), *report.notes])
    return f"{head}\n\n{report.problems_in_words()}".strip()


def verdict_in_words(checked: Counter[str], problems: int) -> str:
    counts = ", ".join(counted(count, kind) for kind, count in checked.items())
    verdict = f"Found {counted(problems, 'problem')}" if problems else "All is sound"
    return f"{verdict}. Checked {counts}."


def staffing_warning(status: Status) -> str | None:
    if not (status.unfinished and status.is_short_of_people):
        return None
    return (
        f"Each tile needs {status.annotators_per_tile} people, and the team has {status.team}. Invite more, "
        "lower the number in Settings, or finish tiles with the answers they have."
    )
