"""Downloads ahead of their use. Models can be compared, promoted and deleted meanwhile."""

from debrislab.jobs.context import JobContext
from debrislab.jobs.facts import Facts
from debrislab.jobs.requests import FetchWeights
from training.backbones.weights import fetch_published, fetch_weights


def run_fetch(context: JobContext, request: FetchWeights) -> None:
    fetch_weights(request.backbone, progress=context.progress)
    if request.published:
        fetch_published(context.progress)
    with context.recording(Facts) as facts:
        facts.finished = True
