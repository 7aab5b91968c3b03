import shutil
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import update

from db.schema.packing import pack, pack_sealed
from db.schema.tables import Annotation, Decision, Draft, Prelabel
from debrislab.backup.checking import check_project
from labeling_app.wording.results import check_in_words
from tests.debrislab.backup.worked import files_of, worked_project
from tests.projects import box, tiles_of


def found(project):
    return {str(problem) for problem in check_project(project.folder).problems}


def test_a_sound_project_is_read_and_left_alone(project):
    project.store.close()
    before = files_of(project.folder)
    report = check_project(project.folder)
    assert check_in_words(report) == (
        "All is sound. Checked 1 database, 4 masks, 2 votes, 1 final mask, 1 draft, 8 pre-labels, "
        "4 tiles, 1 model file, 1 dataset file."
    )
    assert files_of(project.folder) == before


def test_files_are_named(project):
    gone, swapped, cut, sound = (project.tile_path(tile.content_hash) for tile in tiles_of(project))
    gone.unlink()
    shutil.copy(sound, swapped)
    cut.write_bytes(cut.read_bytes()[:200])
    (project.folder / "models/one/decoder.safetensors").write_text("other")
    (project.folder / "datasets/one/masks/é 1.png").unlink()
    assert found(project) == {
        f"Missing tile: t00 ({project.stored_path(gone)})",
        f"Altered tile: t01 ({project.stored_path(swapped)})",
        f"Damaged tile: t02 ({project.stored_path(cut)})",
        "Altered model file: model 1 (models/one/decoder.safetensors)",
        "Missing dataset file: model 1 (datasets/one/masks/é 1.png)",
    }
    shutil.rmtree(project.folder / "models")
    assert "Missing model file: model 1 (models/one/)" in found(project)


def test_masks_are_named(tmp_path, engine):
    project, whole = worked_project(tmp_path), pack(box())
    with project.store.write() as session:
        for change in (
            update(Annotation).where(Annotation.id == 1).values(mask=pack(box(1, 0))),
            update(Annotation).where(Annotation.id == 2).values(mask=None),
            update(Annotation).where(Annotation.id == 3).values(positive=True),
            update(Decision).values(mask=whole[:-1] + bytes([whole[-1] ^ 1])),
            update(Draft).values(mask=pack(box(size=16))),
            update(Prelabel).where(Prelabel.tile_id == 4).values(sure_mask=pack(box(value=7))),
        ):
            session.execute(change)
    assert found(project) == {
        "Altered mask: tile t00 (by Annotator 1)",
        "Missing mask: tile t00 (by Annotator 2)",
        "Altered vote: tile t01 (by Annotator 1)",
        "Altered final mask: tile t02 (by Zoë O'Lead)",
        "Altered draft: tile t03 (by Annotator 1)",
        "Altered pre-label: tile t03",
    }


def test_a_well_formed_mask_in_place_of_a_final_one_is_named(project):
    for other in (pack(box()), pack_sealed(box(), tile_id=1)):
        with project.store.write() as session:
            session.execute(update(Decision).values(mask=other))
        assert found(project) == {"Altered final mask: tile t02 (by Zoë O'Lead)"}


def test_a_row_deleted_by_another_program_is_named(project):
    with closing(sqlite3.connect(project.folder / "debrislab.sqlite", isolation_level=None)) as connection:
        connection.execute("DELETE FROM annotations WHERE id = 2")
    assert found(project) == {
        "Missing mask: tile t00 (by Annotator 2)",
        "Damaged database: 1 reference to rows that are gone",
    }


@pytest.mark.parametrize("name", ["annotations", "ix_annotations_tile_id", "project"])
def test_a_damaged_page_is_found(project, name):
    project.store.close()
    path = project.folder / "debrislab.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        query = "SELECT rootpage, page_size FROM sqlite_schema, pragma_page_size WHERE name = ?"
        page, size = connection.execute(query, [name]).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    report = check_project(project.folder)
    assert {problem.kind for problem in report.problems} == {"database"}
    assert "restore the newest backup" in check_in_words(report)
