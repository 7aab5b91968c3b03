"""Export, as a job whose result a lead downloads."""

from debrislab.jobs.context import JobContext
from debrislab.jobs.facts import Exported
from debrislab.rounds.training_sets import export_training_set
from debrislab.transfer.exporting import DATASET, export_archive_path, export_labels, remove_other_archives


def run_export(
    context: JobContext, include_held: bool = False, format: str = DATASET, model_id: int | None = None
) -> None:
    """With `model_id`, that model's training set in place of today's labels."""
    project, result = context.project, None
    archive = export_archive_path(project, context.job_id)
    if model_id is None:
        result = export_labels(project, archive, format, include_held=include_held, progress=context.progress)
    else:
        export_training_set(project, model_id, archive, context.progress)
    with context.recording(Exported) as facts:
        facts.result, facts.finished = result, True
    remove_other_archives(archive)
