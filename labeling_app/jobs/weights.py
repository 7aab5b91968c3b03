"""Fetching the backbone's weights ahead of the first retrain."""

from labeling_app.jobs.context import JobContext
from training.weights import fetch_weights


def ensure_weights(context: JobContext) -> None:
    context.progress("Fetching the backbone's weights", 0, 0)
    fetch_weights(context.project.settings.training.backbone)


def run_fetch(context: JobContext) -> str:
    ensure_weights(context)
    return "The weights are on this computer."
