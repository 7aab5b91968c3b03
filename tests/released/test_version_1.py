"""What commit 23e776c wrote opens whole. make_version_1.py says how the archive was made."""

import json
import sqlite3
import tarfile
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import rasterio
from sqlalchemy import text

from db.review.tile_state import refresh_tile
from db.schema.tables import Tile
from db.schema.vocabulary import JobKind, Stage, TileState
from db.tiles.flights import list_flights
from debrislab.backup.checking import check_project
from debrislab.backup.restoring import restore_backup
from debrislab.backup.shelf import KEPT, shelved_backups
from debrislab.labeling.guidelines import example_tiles
from debrislab.labeling.tasks import claim_tasks
from debrislab.maps.events.results import EventMap
from debrislab.maps.running.run import make_map
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_models, project_status
from debrislab.rounds.training_sets import export_training_set
from debrislab.team import people
from debrislab.team.report import team_report
from debrislab.transfer.exporting import export_dataset
from debrislab.transfer.naming import pseudonym_key
from imagery.dataset import read_dataset
from tests.debrislab.backup.worked import files_of
from tests.jobs import run
from tests.projects import add_imagery, tiles_of, write_images
from training.scoring.evaluate import evaluate_model
from training.scoring.predict import Predictor

MADE_ANEW = {"alembic_version", "tile_tally", "square_tally"}
WORKED_OUT_ANEW = {
    "annotations.gold_score",
    "examples.mask",
    "prelabels.confusion",
    "users.active_at",
    "tiles.annotators",
}
"""What these stood for is compared where it shows: in scores, examples and tiles' states."""


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).with_name("version-1.tar.xz")) as archive:
        archive.extractall(tmp_path / "released")
    return tmp_path / "released"


def said(released, key):
    return json.loads((released / "said.json").read_bytes())[key]


def stored_rows(database, left_out=()):
    """By table: its columns, and its rows."""
    tables = {}
    with closing(sqlite3.connect(database)) as connection:
        for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            if name not in {*MADE_ANEW, *left_out, "sqlite_sequence"}:
                columns = [row[1] for row in connection.execute(f"PRAGMA table_info({name})")]
                columns = ", ".join(f'"{one}"' for one in columns if f"{name}.{one}" not in WORKED_OUT_ANEW)
                tables[name] = columns, set(connection.execute(f"SELECT {columns} FROM {name}"))
    return tables


def assert_holds_everything(project, rows, released, tmp_path):
    with project.store.read() as session:
        for name, (columns, old) in rows.items():
            columns = columns.replace("findings", "review_reasons")
            assert set(map(tuple, session.execute(text(f'SELECT {columns} FROM "{name}"')))) == old, name
    status = project_status(project).as_json()
    assert status | {"active_people": None} == said(released, "status") | {"active_people": None}
    for person, old in zip(people.list_people(project), said(released, "people"), strict=True):
        assert (person.user.name, person.votes, person.masks) == (old["name"], old["votes"], old["masks"])
    gold = {one.user.name: one.gold for one in team_report(project).people if one.gold}
    assert json.loads(json.dumps(gold)) == said(released, "gold") != {}
    assert not check_project(project.folder).problems

    export_dataset(project, tmp_path / "again", include_held=True, names=True)
    now, then = files_of(tmp_path / "again"), files_of(released / "dataset")
    assert now.pop("README.md")
    for line, old_line in zip(*(files.pop("tiles.csv").splitlines() for files in (now, then)), strict=True):
        assert line.startswith(old_line + b",")
    assert now == then


def test_the_project_opens_with_every_row_and_file(released, tmp_path):
    folder, tops = released / "project", ("tiles", "models", "zones", "maps")
    rows, files = stored_rows(folder / "debrislab.sqlite"), files_of(folder, *tops)
    assert all(old for name, (_, old) in rows.items() if name != "stray_answers")
    datasets = {path.name: read_dataset(path).content_hash for path in folder.glob("datasets/*")}

    with closing(sqlite3.connect(folder / "debrislab.sqlite")) as connection:
        ((example_mask,),) = connection.execute("SELECT mask FROM examples")

    project = OpenProject(folder)
    assert example_tiles(project)[0].mask.tobytes() == zlib.decompress(example_mask)
    assert_holds_everything(project, rows, released, tmp_path)
    assert files_of(folder, *tops) == files
    for model in project_models(project):
        assert read_dataset(folder / model.dataset_folder).content_hash == model.dataset_hash
        assert model.dataset_hash == datasets[Path(model.dataset_folder).name]
    assert people.signed_in_user(project, said(released, "sign_in")).name == "Lead"
    assert EventMap(project, 1, 1).summary()["zones"]["count"] == 1

    (before_upgrade,) = shelved_backups(folder)
    restore_backup(before_upgrade.path, tmp_path / "restored")
    del rows["tokens"]
    assert_holds_everything(OpenProject(tmp_path / "restored"), rows, released, tmp_path / "restored")
    key = pseudonym_key(project)
    assert pseudonym_key(OpenProject(tmp_path / "restored")) == key
    assert sorted(key.values()) == sorted(person["name"] for person in said(released, "people"))


def test_the_backup_restores_on_either_engine(released, tmp_path, engine, request):
    rows = stored_rows(released / "project/debrislab.sqlite", left_out=["tokens"])
    url = request.getfixturevalue("postgres").new_url() if engine == "postgres" else None
    restore_backup(released / "backup.zip", released / "restored", url)
    with closing((project := OpenProject(released / "restored")).store):
        assert_holds_everything(project, rows, released, tmp_path)


def test_its_tiles_stand_as_they_did_and_work_goes_on(released):
    project = OpenProject(released / "project")
    derived = ("state", "votes_wanted", "masks_wanted", "positive", "settled", "flagged", "review_reasons")
    with project.store.write() as session:
        for old in tiles_of(project, *set(TileState) - {TileState.POOL}):
            refresh_tile(session, tile := session.get(Tile, old.id))
            assert [getattr(tile, key) for key in derived] == [getattr(old, key) for key in derived]
    (zoe,) = (person.user for person in people.list_people(project) if person.user.name == "Simulated Zoë")
    assert any(task.draft and task.draft.mask for task in claim_tasks(project, zoe, Stage.MASK, 9))


@pytest.mark.parametrize(("cpu", "tolerance"), [("without_bfloat16", 1e-3), ("with_bfloat16", 2**-8)])
def test_its_models_give_the_same_answers_scores_and_map(cpu, tolerance, released, request):
    """bfloat16 keeps eight bits of each number."""
    request.getfixturevalue(cpu)
    project = OpenProject(released / "project")
    pictures = [project.picture(tile) for tile in tiles_of(project)[:2]]
    for name, folder in (
        ("model", released / "model"),
        ("first-model", min(project.folder.glob("models/*"))),
    ):
        chances = list(Predictor(folder, cached=False).probabilities(pictures))
        np.testing.assert_allclose(chances, np.load(released / f"{name}-chances.npy"), atol=tolerance)
    scores, old = evaluate_model(released / "model", released / "dataset", None), said(released, "scores")
    for key in ("tiles", "dice_debris", "false_alarm_rate"):
        assert scores[key] == pytest.approx(old[key], abs=0.005)

    def classes():
        with rasterio.open(released / "map/debris.tif") as raster:
            return raster.read(1)

    before = classes()
    make_map(released / "model", [project.folder / "imagery/scene.tif"], released / "map")
    assert np.array_equal(classes(), before)


@pytest.mark.parametrize("origin", ["project", "backup"])
def test_its_copies_are_freed_and_its_training_sets_come_back_byte_for_byte(released, tmp_path, origin):
    sets = {path.name: files_of(path) for path in (released / "project").glob("datasets/*")}
    if origin == "backup":
        restore_backup(released / "backup.zip", released / origin)
    project = OpenProject(released / origin)
    assert run(project, JobKind.COMPACT).startswith("Compacted 2 training sets")
    pictures = [
        path.read_bytes() for top in ("tiles", "datasets") for path in project.folder.glob(f"{top}/**/*.png")
    ]
    assert len(pictures) == len(set(pictures)) and not check_project(project.folder).problems
    for model in project_models(project):
        export_training_set(project, model.id, tmp_path / str(model.id))
        assert files_of(tmp_path / str(model.id)) == sets[Path(model.dataset_folder).name]


def test_a_training_set_that_was_moved_away_stops_neither_check_nor_backups(released):
    moved = (released / "project/datasets/round-001-job-1").rename(released / "elsewhere")
    project = OpenProject(released / "project")
    assert "training set of model 1 was moved away" in run(project, JobKind.CHECK)
    for _ in range(KEPT):
        said = run(project, JobKind.BACKUP)
    assert "Deleted 1 older backup" in said
    assert run(project, JobKind.COMPACT).startswith("Compacted 1 training set")
    moved.rename(project.folder / "datasets/round-001-job-1")
    assert "moved away" not in run(project, JobKind.CHECK)
    assert run(project, JobKind.COMPACT).startswith("Compacted 1 training set")


def test_each_event_becomes_one_flight_and_no_tile_id_is_given_out_again(released):
    with closing(sqlite3.connect(released / "project/debrislab.sqlite")) as connection, connection:
        connection.execute("UPDATE sqlite_sequence SET seq = 5000 WHERE name = 'tiles'")
    project = OpenProject(released / "project")
    with project.store.read() as session:
        flights = list_flights(session)
        assert sorted(flight.title for flight in flights) == sorted(said(released, "status")["events"])
    assert all(tile.flight_id == tile.event_id for tile in tiles_of(project))
    add_imagery(project, write_images(released / "more", 1, seed=77), "another")
    assert max(tile.id for tile in tiles_of(project)) == 5001
