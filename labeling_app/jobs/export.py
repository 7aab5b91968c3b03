"""Export, as a job whose result a lead downloads."""

import shutil
import tempfile
from pathlib import Path

from labeling_app.jobs.context import JobContext
from labeling_app.workflows.exporting import export_archive_path, export_dataset


def run_export(context: JobContext, include_held: bool) -> str:
    archive = export_archive_path(context.project, context.job_id)
    archive.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=archive.parent) as scratch:
        folder = Path(scratch, archive.stem)
        result = export_dataset(context.project, folder, include_held=include_held, progress=context.progress)
        context.progress("Packing the download", 0, 0)
        Path(shutil.make_archive(str(folder), "zip", scratch, folder.name)).replace(archive)
    return result.summary()
