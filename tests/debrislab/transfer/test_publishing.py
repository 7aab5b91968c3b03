"""Exports that are fit to publish, and tiles that go out to be labelled."""

import csv
import json
import re
import zipfile

import numpy as np
import pytest
import rasterio
from PIL import Image
from sqlalchemy import update

from consensus.errors import DebrislabError
from consensus.intervals import TOO_FEW_PLACES
from db.models.predictions import forget_deleted_models
from db.people.accounts import list_users
from db.schema.tables import Model, Tile, User
from db.schema.vocabulary import Role, Split
from db.tiles.splits import given_prelabels
from debrislab import Project, back_up
from debrislab.labeling.guidelines import set_guideline_text
from debrislab.project.status import project_flights
from debrislab.totals.drawing import draw_sample
from debrislab.transfer.exporting import EXPORT_FORMATS, export_labels
from debrislab.transfer.importing import ImportOptions, import_labels
from debrislab.transfer.naming import Naming, pseudonym_key
from imagery.dataset import read_dataset
from labeling_app.wording.results import export_in_words, import_in_words
from tests.debrislab.backup.worked import files_of
from tests.imagery.label_formats.reading import save_json
from tests.imagery.rasters import north_up, texture, write_raster
from tests.projects import (
    add_imagery,
    add_person,
    answer_tile,
    box,
    claim,
    give_model,
    make_project,
    order,
    paint,
    stored_masks,
    tiles_of,
)

BLANK = box(value=0)
GUESS = box(4, 4, 12, 2)
CITATION = "@misc{ours,\n  title = {Debris ```2026```}\n}"


def on_the_ground(folder, **settings):
    """Four tiles in a row, from a file whose path names a person."""
    (folder / "Quintero").mkdir()
    raster = folder / "Quintero/20220930_byZoe.tif"
    write_raster(raster, texture(32, 128), north_up(50 / 32))
    project = make_project(folder / "project", tiles=0, annotators=2, **settings)
    add_imagery(project, raster, event="Ian")
    return project


@pytest.fixture(scope="module")
def worked(tmp_path_factory):
    """A tile that two agree on, one settled, one voted negative and one held. No test may change it."""
    terms = {"licence": "CC BY 4.0", "citation": CITATION, "imagery_credit": "<b>NOAA</b>"}
    project = on_the_ground(tmp_path_factory.mktemp("worked"), dataset=terms)
    zoe, will = add_person(project, "Zoë Quintero"), add_person(project, "will.okafor@example.org")
    lead = add_person(project, "Ian Marchetti", Role.LEAD)
    first, second, third, fourth = (tile.id for tile in tiles_of(project))
    answer_tile(project, first, {zoe: box(), will: box(side=11)})
    answer_tile(project, second, {zoe: box(value=2), will: BLANK})
    assert not order(project, lead, second, "majority", comment="Quintero is wrong")
    answer_tile(project, third, {zoe: False, will: False})
    answer_tile(project, fourth, {zoe: box(), will: box(20, 20)})
    set_guideline_text(project, "# Ian's roofs will count.\nAsk zoe, Dr MARCHETTI, Will or x@example.org.")
    with project.store.write() as session:
        session.execute(update(Tile).values(split=Split.TRAIN))
    return project


@pytest.fixture(scope="module")
def dataset(worked, tmp_path_factory):
    export_labels(worked, folder := tmp_path_factory.mktemp("out") / "dataset")
    return folder


def test_the_datasheet_tells_what_the_dataset_is(dataset):
    sheet = (dataset / "README.md").read_text(encoding="utf-8")
    for fact in (
        "Licence: CC BY 4.0",
        f"````\n{CITATION}\n````",
        r"Imagery: \<b>NOAA\</b>",
        "| Ian | first | 2022-09-30 | 3 | EPSG:32616 | 50 m | 156 cm |",
        "| train | 3 | 1 | 2 | 1 | 0 |",
        "| all | 2,951 (96.1%) | 121 (3.9%) | 0 (0.0%) | 0 (0.0%) |",
        "Left out 1 tile: 1 held for a lead.",
        "> \\# Ian's roofs will count.\n> Ask (name), Dr (name), (name) or (name).",
        "the rule `ceiling-mean`",
        # 100 pixels are shared, of 100 + 121 + 100 marked. The held tile adds 200 marked.
        f"two painters | 0.62 ({TOO_FEW_PLACES}), on 2 tiles | 0.38 ({TOO_FEW_PLACES}), on 3 tiles |",
        "of all | 94.1% | 89.6% |",
        "anyone called debris | 45.2% | 23.8% |",
        "Disputed enough to be held: 1 (33.3%)\n- Settled by a lead: 1 (33.3%)",
        "Of people's 4 masks, 0 (0.0%) began",
        read_dataset(dataset).content_hash,
    ):
        assert fact in sheet


def test_the_table_places_each_tile_on_the_ground(worked, dataset):
    with (dataset / "tiles.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["flight"], row["flight_date"]) for row in rows] == [("first", "2022-09-30")] * 3
    with rasterio.open(next(worked.folder.parent.glob("Quintero/*.tif"))) as source:
        for row in rows:
            window = source.window(*(float(row[side]) for side in ("west", "south", "east", "north")))
            image = np.array(Image.open(dataset / f"images/{row['name']}.png").convert("RGB"))
            assert source.crs == row["crs"]
            assert np.array_equal(source.read(window=window).transpose(1, 2, 0), image)


@pytest.mark.parametrize("format", EXPORT_FORMATS)
def test_no_name_is_in_any_file_or_path(worked, tmp_path, format):
    result = export_labels(worked, tmp_path / "out", format, include_held=True)
    assert "4 words that could name someone" in export_in_words(result)
    files = files_of(tmp_path / "out")
    texts = [content.decode() for name, content in files.items() if not name.endswith(".png")]
    written = " ".join([*files, *texts]).lower()
    assert "README.md" in files
    assert not [name for name in ("zoe", "zoë", "quintero", "okafor", "marchetti") if name in written]


def test_names_are_kept_on_request(worked, dataset, tmp_path):
    key = pseudonym_key(worked)
    assert not export_labels(worked, tmp_path / "named", names=True).notes
    assert files_of(tmp_path / "named", "annotators") == {
        f"annotators/{key[name.split('/')[1]]}/{name.split('/')[2]}": content
        for name, content in files_of(dataset, "annotators").items()
    }
    assert "Dr MARCHETTI" in (tmp_path / "named/README.md").read_text(encoding="utf-8")


def test_parts_and_spellings_of_names_are_found(tmp_path):
    project = make_project(tmp_path / "project", tiles=0)
    for name in ("王芳", "राम शर्मा", "Łukasz Müller", "n.okafor@example.org"):
        add_person(project, name)
    text = "请问王芳老师, राम, Lukasz, MUELLER, Müllers, nokafor, lukasz_m2 or mailto:x+y@mail.example.org."
    with project.store.read() as session:
        assert Naming(session, False).withheld_from(text)[0] == (
            "请问(name)老师, (name), (name), (name), (name), (name), (name)_m2 or mailto:(name)."
        )


def test_names_of_events_flights_and_tiles_are_withheld_and_labels_still_come_back(tmp_path):
    project = make_project(tmp_path / "project", tiles=0, annotators=1)
    for seed, flight in enumerate(("morning", "by will")):
        raster = write_raster(tmp_path / f"{flight}.tif", texture(32, 32, seed), north_up(50 / 32))
        add_imagery(project, raster, event="Ngozi's survey", flight=flight)
    Image.fromarray(texture(32, 32, 2).transpose(1, 2, 0)).save(tmp_path / "roof_nokafor.png")
    add_imagery(project, tmp_path / "roof_nokafor.png")
    ngozi, _ = add_person(project, "Ngozi Okafor"), add_person(project, "Will")
    export_labels(project, tmp_path / "out/unlabelled", "cvat", unlabelled=True)
    masks = {tile.id: box(tile.id, tile.id) for tile in tiles_of(project)}
    for tile_id, mask in masks.items():
        answer_tile(project, tile_id, {ngozi: mask})

    for format in ("dataset", "cvat", "coco", "geojson", "label-studio"):
        result = export_labels(project, out := tmp_path / "out" / format, format)
        assert "seem to hold a person's name" in export_in_words(result)
        reader = "masks" if format == "dataset" else format
        back = import_labels(project, [out], ImportOptions("Ngozi Okafor", reader))
        assert (back.problems, back.imported, back.unchanged) == ([], 0, result.tiles)
    files = files_of(tmp_path / "out")
    texts = [content.decode() for name, content in files.items() if not name.endswith(".png")]
    assert not re.search("ngozi|okafor|by.will", " ".join([*files, *texts]).lower())


def test_a_pseudonym_outlasts_a_restore_and_a_rename_and_owes_nothing_to_the_name(worked, dataset, tmp_path):
    key = pseudonym_key(worked)
    back_up(worked.folder, tmp_path / "backup.zip")
    with Project.restore(tmp_path / "backup.zip", tmp_path / "restored") as restored:
        assert restored.pseudonyms() == key
        restored.export(tmp_path / "again")
        assert files_of(tmp_path / "again") == files_of(dataset)
        with restored.store.write() as session:
            session.execute(update(User).filter_by(id=1).values(name="Zed", name_key="zed"))
        assert restored.pseudonyms().keys() == key.keys()
    assert add_person(make_project(tmp_path / "other", tiles=0), "Zoë Quintero").pseudonym not in key


def test_our_own_export_counts_nobody_twice(worked, dataset, tmp_path):
    export_labels(worked, tmp_path / "tasks", "label-studio")
    results = [import_labels(worked, [tmp_path / "tasks"], ImportOptions(format="label-studio"))]
    results += [import_labels(worked, [own], ImportOptions(own.name)) for own in dataset.glob("annotators/*")]
    assert [(one.imported, one.unchanged) for one in results] == [(0, 6), (0, 2), (0, 2)]
    with worked.store.read() as session:
        assert len(list_users(session)) == 3


def test_the_archive_for_cvat_is_coco_too_and_says_why(worked, tmp_path):
    export_labels(worked, tmp_path / "cvat.zip", "cvat")
    export_labels(worked, tmp_path / "coco", "coco")
    with zipfile.ZipFile(tmp_path / "cvat.zip") as archive:
        assert all(archive.read(name) == content for name, content in files_of(tmp_path / "coco").items())
        assert b"Convert masks to polygons" in archive.read("README.txt")


@pytest.fixture
def waiting(tmp_path):
    """A model has seen four tiles. The third is a val tile, and the fourth is in the check sample."""
    project = on_the_ground(tmp_path)
    give_model(project, GUESS)
    sampled = draw_sample(project, project_flights(project)[0], 1).tiles
    project.tiles = sorted(tiles_of(project), key=lambda tile: tile.name in sampled)
    with project.store.write() as session:
        session.execute(update(Tile).filter_by(id=project.tiles[2].id).values(split=Split.VAL))
    return project


def tasks_in(folder):
    return json.loads((folder / "tasks.json").read_bytes())


def test_tiles_go_to_label_studio_and_come_back_as_begun_from_a_prelabel(waiting, tmp_path):
    result = export_labels(waiting, tmp_path / "out", "label-studio", unlabelled=True)
    assert export_in_words(result).startswith("Exported 4 tiles to be labelled, 2 with a pre-label.")
    assert all(tile.opened for tile in tiles_of(waiting))
    assert import_labels(waiting, [tmp_path / "out"], ImportOptions(None, "label-studio")).imported == 0

    with waiting.store.write() as session:
        session.execute(update(Model).values(is_current=False, deleted=True))
    forget_deleted_models(waiting.store)
    tasks = tasks_in(tmp_path / "out")
    for task in tasks:  # Two people submit what they were shown.
        regions = [region for one in task["predictions"] for region in one["result"]]
        task["annotations"] = [{"completed_by": who, "result": regions} for who in (1, 2)]
    assert import_labels(waiting, [save_json(tmp_path, tasks)], ImportOptions(None, "label-studio")).imported
    for tile, expected in zip(waiting.tiles, (GUESS, GUESS, BLANK, BLANK), strict=True):
        assert np.array_equal(stored_masks(waiting, tile.id)["Label Studio user 1"], expected)
    export_labels(waiting, tmp_path / "dataset")
    assert "8 masks, 4 (50.0%) began" in (tmp_path / "dataset/README.md").read_text(encoding="utf-8")


def test_a_prelabel_that_nobody_touched_in_cvat_is_nobodys_answer(waiting, tmp_path):
    export_labels(waiting, tmp_path / "out", "cvat", unlabelled=True)
    edited, untouched, *scoring = waiting.tiles
    path = tmp_path / f"out/SegmentationClass/{edited.name}.png"
    colours = np.array(Image.open(path))
    colours[4] = 0
    Image.fromarray(colours).save(path)
    result = import_labels(waiting, [tmp_path / "out"], ImportOptions("Ana", "cvat"))
    assert "came back untouched" in import_in_words(result) and not stored_masks(waiting, untouched.id)
    assert np.count_nonzero(stored_masks(waiting, edited.id)["Ana"]) == 11 * 12
    assert not any(stored_masks(waiting, tile.id)["Ana"].any() for tile in scoring)

    # The tile's other painter starts blank, there or here.
    assert export_labels(waiting, tmp_path / "again", "cvat", unlabelled=True).prelabelled == 1
    bo = add_person(waiting, "Bo")
    assert claim(waiting, bo, "mask") == [edited.id]
    paint(waiting, bo, edited.id, GUESS)
    export_labels(waiting, tmp_path / "dataset")
    assert "2 masks, 1 (50.0%) began" in (tmp_path / "dataset/README.md").read_text(encoding="utf-8")


def test_only_prelabels_that_went_out_count_as_given(waiting, tmp_path):
    def given():
        with waiting.store.read() as session:
            return given_prelabels(session, 1)

    export_labels(waiting, tmp_path / "blank", "label-studio", unlabelled=True, blank=True)
    assert not any(task["predictions"] for task in tasks_in(tmp_path / "blank")) and not given()
    for expected in (set(), {tile.id for tile in waiting.tiles[:2]}):
        with pytest.raises(DebrislabError, match="already exists"):
            export_labels(waiting, tmp_path / "blank", "cvat", unlabelled=True)
        assert given() == expected
        export_labels(waiting, tmp_path / f"out-{len(expected)}", "cvat", unlabelled=True)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"unlabelled": True}, "Choose the format cvat or label-studio"),
        ({"unlabelled": True, "format": "cvat"}, "No tile is waiting for answers"),
        ({"unlabelled": True, "format": "cvat", "include_held": True}, "no masks to merge"),
        ({"blank": True}, "Only unlabelled tiles"),
    ],
)
def test_what_cannot_be_exported_is_refused(worked, tmp_path, options, said):
    with pytest.raises(DebrislabError, match=said):
        export_labels(worked, tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())
