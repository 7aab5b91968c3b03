"""Downloads ahead of their use. Models can be compared, promoted and deleted meanwhile."""

from labeling_app.jobs.context import JobContext
from labeling_app.workflows.job_facts import Facts
from training.weights import fetch_published, fetch_weights


def run_fetch(context: JobContext, backbone: str, published: bool = False) -> None:
    fetch_weights(backbone, progress=context.progress)
    if published:
        fetch_published(context.progress)
    with context.recording(Facts) as facts:
        facts.finished = True
