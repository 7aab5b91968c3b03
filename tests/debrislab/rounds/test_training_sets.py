"""Each picture is stored once, and a model's training set can still be had whole."""

import gzip
import io
import json
import shutil
import zipfile

import pytest
from PIL import Image

from consensus.errors import DebrislabError
from db.schema.tables import Tile
from db.schema.vocabulary import JobKind, TileState
from debrislab.backup.checking import check_project
from debrislab.backup.restoring import restore_backup
from debrislab.backup.writing import write_backup
from debrislab.messages.counting import in_bytes
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_models
from debrislab.rounds.training_sets import bytes_in_copies, export_training_set, sets_with_copies
from debrislab.transfer.exporting import export_dataset
from imagery.dataset import read_dataset
from imagery.dataset.links import LINKS, SHARED, read_links
from tests.debrislab.backup.worked import files_of
from tests.jobs import run
from tests.labeling_app.cli.test_commands import debrislab  # noqa: F401
from tests.projects import answer_tile, box, tiles_of
from tests.trained import stored_files, with_copies

# ruff: noqa: F811 (the fixture is imported)


def pictures(files):
    return [content for name, content in files.items() if name.endswith(".png")]


def assert_each_picture_once(files):
    assert len(pictures(files)) == len(set(pictures(files))) > 0


def assert_sets_come_whole(project, out):
    for model in project_models(project):
        export_training_set(project, model.id, out / str(model.id))
        assert not (out / str(model.id) / LINKS).exists()
        assert read_dataset(out / str(model.id)).content_hash == model.dataset_hash
        assert read_dataset(project.folder / model.dataset_folder).content_hash == model.dataset_hash


def set_of(project, model_id):
    return project.folder / project_models(project)[-model_id].dataset_folder


def found(project):
    return [str(problem) for problem in check_project(project.folder).problems]


def test_on_disk_in_a_backup_and_after_a_restore(trained, tmp_path):
    assert_each_picture_once(files_of(trained.folder))
    backup = write_backup(trained.folder, trained.store, tmp_path / "b.zip")
    with zipfile.ZipFile(backup.path) as archive:
        assert_each_picture_once({name: archive.read(name) for name in archive.namelist()})
    restore_backup(backup.path, tmp_path / "restored")
    assert files_of(tmp_path / "restored", "datasets") == files_of(trained.folder, "datasets")
    assert_sets_come_whole(restored := OpenProject(tmp_path / "restored"), tmp_path / "sets")
    assert not backup.unread and not found(restored)


def test_a_retrain_adds_only_what_has_changed_and_old_sets_keep_their_masks(trained, tmp_path):
    before = set(pictures(files_of(trained.folder)))
    answer_tile(trained, tiles_of(trained, TileState.COMPLETE)[0].id, {trained.annotator: box(3, 9, 21)})
    export_dataset(trained, tmp_path / "export")
    during = []
    run(
        trained,
        JobKind.RETRAIN,
        lambda step, *_: step == "Training" and during.append(files_of(trained.folder)),
    )
    assert_each_picture_once(during[0])
    assert len(set(pictures(files_of(trained.folder))) - before) == 2  # The mask and its prompt.
    assert project_models(trained)[0].dataset_hash == read_dataset(tmp_path / "export").content_hash
    assert_sets_come_whole(trained, tmp_path / "sets")


def test_a_tile_whose_file_has_other_bytes_gives_the_same_hash(trained, tmp_path):
    path, buffer = trained.tile_path(tiles_of(trained, TileState.COMPLETE)[0].content_hash), io.BytesIO()
    Image.open(path).save(buffer, "PNG")
    path.write_bytes(buffer.getvalue())
    run(trained, JobKind.RETRAIN)
    export_training_set(trained, 3, tmp_path / "set")
    assert read_dataset(tmp_path / "set").content_hash == project_models(trained)[1].dataset_hash


def test_a_backup_has_a_tile_that_only_a_training_set_still_shows(trained, tmp_path):
    with trained.store.write() as session:
        first, second = (session.get(Tile, tile.id) for tile in tiles_of(trained, TileState.COMPLETE)[:2])
        first.content_hash = second.content_hash
    restore_backup(
        write_backup(trained.folder, trained.store, tmp_path / "b.zip").path, tmp_path / "restored"
    )
    assert_sets_come_whole(OpenProject(tmp_path / "restored"), tmp_path / "sets")


def test_damage_is_named_once_and_never_exported(trained, tmp_path):
    shared = next(name for name in read_links(set_of(trained, 1)).values() if name.startswith(SHARED))
    (trained.folder / shared).write_text("rot")
    assert found(trained) == [f"Altered dataset file: model 2 ({shared})"]
    with pytest.raises(DebrislabError, match="was changed after the model was trained"):
        export_training_set(trained, 1, tmp_path / "set")
    assert not (tmp_path / "set").exists()
    (trained.folder / shared).unlink()
    assert write_backup(trained.folder, trained.store, tmp_path / "b.zip").unread == [shared]
    run(trained, JobKind.RETRAIN)  # It needs the same picture, and so mends it.
    assert not found(trained)


@pytest.mark.parametrize("lost", ["links", "folder", "content"])
def test_while_links_are_lost_the_check_says_so_and_no_picture_is_removed(trained, lost):
    folder, before = set_of(trained, 2), files_of(trained.folder, SHARED)
    {
        "links": (folder / LINKS).unlink,
        "folder": lambda: shutil.rmtree(folder),
        "content": lambda: (folder / LINKS).write_text("rot"),
    }[lost]()
    run(trained, JobKind.COMPACT)
    (problem,) = found(trained)
    assert folder.name in problem and files_of(trained.folder, SHARED) == before


def test_links_lead_only_to_a_projects_pictures(trained, tmp_path):
    with pytest.raises(DebrislabError, match="debrislab model dataset"):
        read_dataset(shutil.copytree(set_of(trained, 1), tmp_path / "taken" / "away"))
    (set_of(trained, 1) / LINKS).write_bytes(gzip.compress(json.dumps({"images/a.png": "../a.png"}).encode()))
    with pytest.raises(DebrislabError, match="is damaged"):
        read_dataset(set_of(trained, 1))


def test_compacting_frees_what_it_said_and_can_be_cut_short(trained, tmp_path):
    compact = files_of(trained.folder, "datasets")
    with_copies(trained)
    before = sum(size for name, size in stored_files(trained).items() if name.endswith(".png"))
    freed = before - sum(map(len, pictures(compact)))
    assert bytes_in_copies(trained, list(sets_with_copies(trained).values())) == freed
    copy = OpenProject(shutil.copytree(trained.folder, tmp_path / "copy"))
    assert run(copy, JobKind.COMPACT) == f"Compacted 2 training sets, which freed {in_bytes(freed)}."

    def interrupt(step, done, total):
        if step.endswith("model 2") and done == 9:
            raise KeyboardInterrupt

    with pytest.raises(DebrislabError, match=r"(?s)Compacted 1 training set.*Compact again"):
        run(trained, JobKind.COMPACT, interrupt)
    assert not found(trained)
    run(trained, JobKind.COMPACT)
    assert files_of(trained.folder, "datasets") == compact
    assert run(trained, JobKind.COMPACT) == "No training set holds copies."


def test_compacting_keeps_what_someone_changed_or_added(trained):
    with_copies(trained)
    Image.fromarray(box(value=2)).save(next(set_of(trained, 1).glob("masks/*")))
    (set_of(trained, 2) / "masks" / "notes.txt").write_text("mine")
    edited = files_of(set_of(trained, 1))
    with pytest.raises(DebrislabError, match=r"(?s)Compacted 1 training set.*model 1 was left as it is"):
        run(trained, JobKind.COMPACT)
    assert files_of(set_of(trained, 1)) == edited
    assert files_of(set_of(trained, 2), "masks", "images") == {"masks/notes.txt": b"mine"}


def test_by_command(trained, debrislab, tmp_path):
    assert "pre-labels now" in debrislab("model", "list", trained.folder).splitlines()[2]
    debrislab("model", "dataset", trained.folder, 2, "set")
    debrislab("model", "dataset", trained.folder, 2, "set.zip")
    assert set(zipfile.ZipFile("set.zip").namelist()) == set(files_of(tmp_path / "set"))
    assert "already exists" in debrislab("model", "dataset", trained.folder, 1, "set", fails=True)
    assert "has no model 9" in debrislab("model", "dataset", trained.folder, 9, "other", fails=True)
    model = trained.folder / project_models(trained)[0].folder
    assert debrislab("evaluate", model, "set") == debrislab("evaluate", model, set_of(trained, 2))
    assert "No training set holds copies" in debrislab("model", "compact", trained.folder)
