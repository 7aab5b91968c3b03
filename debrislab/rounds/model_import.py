"""The paper's published model joins a project, which then has pre-labels before its first retrain."""

from pathlib import Path

from db.models import catalogue
from db.schema.tables import Model
from db.tiles import rounds
from debrislab.backup.checksums import record_checksums
from debrislab.jobs.context import JobContext
from debrislab.jobs.facts import Promoted
from debrislab.jobs.requests import ImportModel, Promote
from debrislab.rounds.prelabel import run_promotion
from debrislab.rounds.unneeded_files import remove_unneeded
from training.backbones.published import import_published
from training.backbones.weights import backbone_for_published


def run_import(context: JobContext, request: ImportModel) -> None:
    project = context.project
    remove_unneeded(project)
    backbone = backbone_for_published(project.settings.training.backbone)
    folder = project.folder / "models" / f"imported-job-{context.job_id}"
    context.progress("Importing the published model", 0, 0)
    import_published(Path(request.file) if request.file else None, folder, backbone, context.progress)
    record_checksums(folder)
    with project.store.write() as session:
        model = Model(
            round_id=rounds.open_round_id(session),
            folder=project.stored_path(folder),
            dataset_folder="",
            dataset_hash="",
            backbone=backbone,
            val_dice=None,
            verdict="Imported, and not scored on this project's labels.",
            imported=True,
        )
        catalogue.add_model(session, model)
        with context.recording(Promoted, session) as facts:
            facts.imported = model.id
    run_promotion(context, Promote(model_id=model.id))
