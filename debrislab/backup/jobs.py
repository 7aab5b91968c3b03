"""Backup and check, as jobs that a lead starts in the browser."""

from consensus.errors import DebrislabError
from debrislab.backup.checking import check_project
from debrislab.backup.shelf import KEPT, new_backup_path, shelved_backups
from debrislab.backup.writing import write_backup
from debrislab.jobs.context import JobContext
from debrislab.jobs.facts import BackedUp, Checked
from debrislab.jobs.requests import BackUp, Check

SHOWN_OF_A_KIND = 50


def run_backup(context: JobContext, request: BackUp) -> None:
    folder = context.project.folder
    backup = write_backup(folder, context.project.store, new_backup_path(folder), context.progress)
    with context.recording(BackedUp) as facts:
        facts.written = backup
    backup.require_complete()
    old = [other.path for other in shelved_backups(folder) if other.path != backup.path and not other.is_kept]
    old = old[KEPT - 1 :]
    if old:
        context.log("The backup is written. The project is checked before an older one is deleted.")
        if check_project(folder, context.progress).problems:
            raise DebrislabError(
                "The project has damage, which this backup has too, so all older ones were kept. "
                "Run a check to see it."
            )
    for path in old:
        path.unlink(missing_ok=True)
    with context.recording(BackedUp) as facts:
        facts.deleted, facts.finished = len(old), True


def run_check(context: JobContext, request: Check) -> None:
    report = check_project(context.project.folder, context.progress)
    with context.recording(Checked) as facts:
        facts.checked, facts.found, facts.notes = report.checked, len(report.problems), report.notes
        facts.finished = True
    if report.problems:
        raise DebrislabError(report.problems_in_words(SHOWN_OF_A_KIND))
