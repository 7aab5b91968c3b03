"""What must hold of a project's folder, whatever has happened to it."""

import json
import zipfile
from collections import Counter

import pyogrio
import rasterio
from PIL import Image
from safetensors.numpy import load_file
from sqlalchemy import func, select

from db.schema.tables import Annotation, Decision, Model, Prelabel, Step, Tile
from db.schema.vocabulary import JobKind
from db.tiles.rounds import open_round_id
from debrislab.backup.checking import check_project
from debrislab.jobs.requests import facts_of
from debrislab.project.status import project_models
from debrislab.rounds.unneeded_files import unlinked_pictures
from imagery.dataset import read_dataset
from imagery.dataset.links import SHARED
from imagery.files.atomic import PARTIAL
from labeling_app.wording.jobs import outcome_of
from training.model_card import CARD_FILE, DECODER_FILE


def _read_zip(path):
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None


def _read_raster(path):
    with rasterio.open(path) as raster:
        raster.read()


def _read_image(path):
    with Image.open(path) as image:
        image.load()


READERS = {
    ".png": _read_image,
    ".webp": _read_image,
    ".zip": _read_zip,
    ".tif": _read_raster,
    ".gpkg": pyogrio.list_layers,
    ".json": lambda path: json.loads(path.read_bytes()),
    ".safetensors": load_file,
}


def peoples_work(project):
    with project.store.read() as session:
        answers = select(
            Annotation.id, Annotation.tile_id, Annotation.user_id, Annotation.digest, Annotation.mask
        )
        return {*session.execute(answers), *session.execute(select(Decision.id, Decision.mask))}


def achieved(project):
    """What the database holds of the things that jobs make."""
    with project.store.read() as session:

        def count(table, *conditions):
            return session.scalar(select(func.count()).select_from(table).where(*conditions))

        return Counter(
            tiles=count(Tile),
            masks=count(Annotation, Annotation.mask.is_not(None)),
            steps=count(Step),
            models=count(Model),
            rounds=open_round_id(session),
            prelabels=count(Prelabel, Prelabel.tile_id.in_(select(Tile.id).where(Tile.split == "train"))),
            current=session.scalar(select(Model.id).where(Model.is_current)) or 0,
            deleted=count(Model, Model.deleted),
            compact=count(Model, Model.shares_pictures),
        )


def assert_outcome_is_true(job, before, after):
    """Both as `achieved` gives them."""
    gained = after - before
    facts, outcome = facts_of(job), outcome_of(job)
    claims = {
        JobKind.INGEST: lambda: {"tiles": facts.result.tiles["added"]},
        JobKind.IMPORT_LABELS: lambda: {"masks": facts.result.imported, "steps": bool(facts.result.step)},
        JobKind.RETRAIN: lambda: {"models": bool(facts.trained), "rounds": bool(facts.next_round)},
        JobKind.IMPORT_MODEL: lambda: {"models": bool(facts.imported)},
        JobKind.DELETE_MODELS: lambda: {"deleted": len(facts.model_ids)},
        JobKind.COMPACT: lambda: {"compact": len(facts.model_ids)},
    }.get(job.kind, dict)() | {"prelabels": getattr(facts, "prelabelled", 0)}
    assert claims == {key: gained[key] for key in claims}
    promoted = facts.trained if getattr(facts, "verdict", "").startswith("promoted") else None
    assert after["current"] == (getattr(facts, "promoted", promoted) or before["current"])
    assert not (gained and outcome.verdict == "failed"), outcome
    assert outcome.done or outcome.undone


def _is_scratch(path):
    return any(PARTIAL in part or part.startswith(("tmp", ".tmp")) for part in path.parts)


def assert_whole(project):
    """All that the database names is there, and nothing under a finished name is half written."""
    assert not check_project(project.folder).problems
    for path in project.folder.rglob("*"):
        if _is_scratch(path.relative_to(project.folder)):
            continue
        if path.name == "summary.json":
            assert all(path.with_name(name).exists() for name in ("debris.tif", "debris.gpkg", "report.html"))
        if path.suffix in READERS:
            READERS[path.suffix](path)
        elif path.parent.name == "models":
            assert (path / CARD_FILE).exists() and (path / DECODER_FILE).exists()
        elif (path.parent.name == "datasets" and path.name != "shared") or path.name == "dataset":
            read_dataset(path)


def leftovers(project, beside):
    named = {
        project.folder / name for one in project_models(project) for name in (one.folder, one.dataset_folder)
    }
    named.add(project.folder / SHARED)
    unnamed = {path for top in ("models", "datasets") for path in project.folder.glob(f"{top}/*")} - named
    scratch = {path for path in beside.rglob("*") if _is_scratch(path.relative_to(beside))}
    unnamed |= set(unlinked_pictures(project))
    return unnamed | scratch | {*project.folder.glob("jobs/*.outcome"), *project.folder.glob("training-run")}
