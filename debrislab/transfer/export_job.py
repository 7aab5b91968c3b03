"""Export, as a job whose result a lead downloads."""

from debrislab.jobs.context import JobContext
from debrislab.jobs.facts import Exported
from debrislab.jobs.requests import Export
from debrislab.rounds.training_sets import export_training_set
from debrislab.transfer.exporting import export_archive_path, export_labels, remove_other_archives


def run_export(context: JobContext, request: Export) -> None:
    project, result = context.project, None
    archive = export_archive_path(project, context.job_id)
    if request.model_id is None:
        options = request.model_dump(include={"include_held", "names", "unlabelled", "blank"})
        result = export_labels(project, archive, request.format, **options, progress=context.progress)
    else:
        export_training_set(project, request.model_id, archive, context.progress)
    with context.recording(Exported) as facts:
        facts.result, facts.finished = result, True
    remove_other_archives(archive)
