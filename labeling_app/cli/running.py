"""Running a job in the command's own process."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from consensus.errors import DebrislabError
from db.schema.vocabulary import JobKind
from debrislab.jobs.control import add_job
from debrislab.jobs.running import JobStopped, run_job
from debrislab.project.opening import OpenProject
from labeling_app.cli.console import note, say, showing_progress


def run_here(project: OpenProject, kind: JobKind, arguments: dict[str, Any], **unrecorded: Any) -> None:
    """As a job too, so that the app shows it and starts no rival."""
    try:
        with showing_progress() as show:
            words = run_job(project, add_job(project, kind, arguments), show, note, **unrecorded)
    except JobStopped as stopped:
        for sentence in stopped.outcome.done:
            say(sentence)
        for sentence in stopped.outcome.undone:
            note(sentence)
        raise DebrislabError("\n".join(stopped.outcome.causes)) from stopped
    say(words)


@contextmanager
def if_stopped(left: str) -> Iterator[None]:
    """For long work that is no job: says what Ctrl+C leaves."""
    try:
        yield
    except KeyboardInterrupt:
        note(f"Cancelled. {left}")
        raise
