"""Each kind of long work: how a project is readied for it, how it is run, and what it comes to."""

import shutil
import zipfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from PIL import Image
from sqlalchemy import delete, select, update

from db.schema.tables import Annotation, Model, Prelabel, Tile
from db.schema.vocabulary import JobKind, Split, TileState
from debrislab.backup.reading import open_backup
from debrislab.backup.restoring import restore_backup
from debrislab.backup.shelf import shelved_backups
from debrislab.backup.writing import write_backup
from debrislab.maps.events.results import EventMap
from debrislab.project.opening import OpenProject, create_project
from debrislab.project.status import project_models, project_status
from debrislab.rounds.model_comparison import compare_models
from debrislab.rounds.training_run import TrainingRun
from debrislab.transfer.importing.uploads import LabelUpload
from tests.imagery.rasters import north_up, texture, write_raster
from tests.jobs import add_job, prelabels_are_missing, run_job
from tests.projects import add_imagery, add_team, answer_tile, box, tiles_of
from tests.survival.inspection import assert_whole, peoples_work
from tests.tiny_models import save_hub_shaped_clipseg, save_published_checkpoint, save_tiny_clipseg
from tests.trained import stored_files, with_copies

SIDE, BATCH = 32, "2025-01-01-0123abcd"


def write_strip(path, cells, seed=0):
    return write_raster(path, texture(2 * SIDE, cells // 2 * SIDE, seed), north_up(50 / SIDE))


def labelled_project(folder, inputs):
    """Twelve tiles, six of them labelled."""
    training = {"backbone": str(save_tiny_clipseg(inputs / "tiny")), "input_size": SIDE, "views": 1}
    training |= {"steps": 2, "validations": 2, "batch_size": 4}
    rounds = {"tiles": 8, "first_model_min_dice": 0, "live_model": False}
    project = create_project(
        folder, {"labeling": {"annotators_per_tile": 1}, "training": training, "rounds": rounds}
    )
    add_imagery(project, write_strip(folder / "imagery" / "strip.tif", 12))
    with project.store.write() as session:
        session.execute(update(Tile).values(split=Split.TRAIN))
    (user,) = add_team(project, 1)
    for number, tile in enumerate(tiles_of(project, TileState.VOTING)[:6]):
        answer_tile(project, tile.id, {user: box(number, 0, 16, value=number % 3)})
        if number > 3:
            with project.store.write() as session:
                session.get_one(Tile, tile.id).split = Split.VAL
    return project


@dataclass(frozen=True)
class Scenario:
    kind: JobKind | None
    ready: Callable
    """Takes the project and a folder for inputs, and returns the arguments. It comes before every try."""
    result: Callable
    trained: bool = False

    def work(self, project, inputs):
        arguments = self.ready(project, inputs)
        return partial(_run_job, project.folder, self.kind, arguments) if self.kind else arguments


def _run_job(folder, kind, arguments):
    project = OpenProject(folder)
    run_job(project, add_job(project, kind, arguments))


def _ready_ingest(project, inputs):
    return {"paths": [str(write_strip(inputs / "later.tif", 8, seed=1))], "options": {"event": "later"}}


def _tiles(project):
    return {(tile.name, tile.content_hash, tile.state) for tile in tiles_of(project)}


def _exported(project):
    with zipfile.ZipFile(
        max(project.folder.glob("exports/*.zip"), key=lambda path: path.stat().st_mtime)
    ) as last:
        return {member.filename: member.CRC for member in last.infolist()}


def _ready_label_import(project, inputs):
    upload = LabelUpload(project, BATCH)
    upload.files_folder.mkdir(parents=True, exist_ok=True)
    for tile in tiles_of(project)[:6]:
        Image.fromarray(box(tile.id % 9)).save(upload.files_folder / f"{tile.name}.png")
    return {"batch": BATCH, "options": {"annotator": "Earlier"}}


def _answers(project):
    with project.store.read() as session:
        return sorted(session.execute(select(Annotation.tile_id, Annotation.digest))), _tiles(project)


def _backed_up(project):
    with open_backup(shelved_backups(project.folder)[0].path) as backup:
        return backup.size


def _ready_restore(project, inputs):
    file, restored = project.folder.with_name("backup.zip"), project.folder.with_name("restored")
    if not file.exists():
        write_backup(project.folder, project.store, file)
    if restored.exists():  # It was struck after its last step.
        _restored(project)
        shutil.rmtree(restored)
    return partial(restore_backup, file, restored)


def _restored(project):
    restored = OpenProject(project.folder.with_name("restored"))
    with closing(restored.store):
        assert_whole(restored)
        assert peoples_work(restored) == peoples_work(project)
        return _tiles(restored)


def _has_a_model_at_work(project):
    return project_status(project).model is not None and not prelabels_are_missing(project)


def _forgetting(arguments, **model):
    """Only before the first try, so that the second has to carry on."""

    def ready(project, inputs):
        if not (mark := project.folder.with_name("forgotten")).exists():
            mark.touch()
            with project.store.write() as session:
                session.execute(delete(Prelabel))
                session.execute(update(Model).values(val_dice=None, **model))
        return arguments

    return ready


def _predictions(project):
    with project.store.read() as session:
        assert not session.scalar(select(Tile.id).where(Tile.stale))
        masks = set(session.execute(select(Prelabel.tile_id, Prelabel.mask)))
    compared = compare_models(project, [1])
    return masks, dict(zip(compared.tile_ids, compared.scores[0].counts.tolist(), strict=True))


def _ready_model_import(project, inputs):
    if not (inputs / "published.ckpt").exists():
        save_hub_shaped_clipseg(inputs / "hub-shaped")
        save_published_checkpoint(inputs / "published.ckpt")
    project.change_settings({"training": {"backbone": str(inputs / "hub-shaped")}})
    return {"file": str(inputs / "published.ckpt")}


def _ready_deletion(project, inputs):
    """Once the model counts as deleted, whichever job on models comes next frees the rest."""
    if not project_models(project):
        return partial(_run_job, project.folder, JobKind.COMPACT, {})
    with project.store.write() as session:
        session.execute(update(Model).values(is_current=False))
    return partial(_run_job, project.folder, JobKind.DELETE_MODELS, {"model_ids": [1], "maps": []})


def _nothing_of_a_model(project):
    with project.store.read() as session:
        return not (project_models(project) or stored_files(project) or session.scalar(select(Prelabel.id)))


def _ready_compacting(project, inputs):
    if not (mark := project.folder.with_name("copied")).exists():
        mark.touch()
        with_copies(project)
    return {}


def _mapped(project):
    made = EventMap(project, 1, 1)
    return made.summary()["debris_m2"], made.download("debris.tif").read_bytes(), len(made.downloads())


SCENARIOS = {
    "ingest": Scenario(JobKind.INGEST, _ready_ingest, _tiles),
    "export": Scenario(JobKind.EXPORT, lambda *_: {"include_held": False}, _exported),
    "label import": Scenario(JobKind.IMPORT_LABELS, _ready_label_import, _answers),
    "backup": Scenario(JobKind.BACKUP, lambda *_: {}, _backed_up),
    "restore": Scenario(None, _ready_restore, _restored),
    "retrain": Scenario(
        JobKind.RETRAIN, lambda project, _: {"resume": TrainingRun(project).can_resume}, _has_a_model_at_work
    ),
    "model import": Scenario(JobKind.IMPORT_MODEL, _ready_model_import, _has_a_model_at_work),
    "promotion": Scenario(
        JobKind.PROMOTE, _forgetting({"model_id": 1}, is_current=False), _predictions, trained=True
    ),
    "scoring": Scenario(JobKind.SCORE, _forgetting({"model_ids": [1]}), _predictions, trained=True),
    "deletion": Scenario(None, _ready_deletion, _nothing_of_a_model, trained=True),
    "compacting": Scenario(JobKind.COMPACT, _ready_compacting, stored_files, trained=True),
    "map": Scenario(JobKind.MAP, lambda *_: {"flight_id": 1, "model_id": 1}, _mapped, trained=True),
}
