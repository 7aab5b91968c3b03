"""Other tools' formats, into a project and out of it."""

import json
import time
import zipfile

import numpy as np
import pytest
from PIL import ExifTags, Image

from consensus.errors import DebrislabError
from db.people.accounts import list_users
from db.schema.vocabulary import Role, Split, TileState
from debrislab.project.positives import count_positives
from debrislab.project.status import project_status
from debrislab.transfer.exporting import EXPORT_FORMATS, export_dataset, export_labels, remove_other_archives
from debrislab.transfer.importing import ImportOptions, import_labels
from imagery.dataset import read_dataset
from imagery.label_formats import EXPORTERS
from labeling_app.wording.results import import_in_words
from tests.imagery.label_formats.reading import save_json
from tests.imagery.rasters import north_up, texture, write_raster
from tests.projects import (
    add_imagery,
    add_person,
    add_team,
    answer_tile,
    basis_of,
    box,
    make_project,
    order,
    stored_masks,
    tiles_of,
    write_images,
)

BLANK = box(value=0)
PILE = box(3, 5, value=2) + box(20, 20)


def on_the_ground(folder, raster):
    project = make_project(folder, tiles=0, annotators=2)
    add_imagery(project, raster)
    return project


@pytest.fixture(scope="module")
def raster(tmp_path_factory):
    """Three tiles in a row, the last with a corner of no data."""
    valid = np.full((32, 96), 255, np.uint8)
    valid[:8, 88:] = 0
    path = tmp_path_factory.mktemp("raster") / "row.tif"
    return write_raster(path, texture(32, 96), north_up(50 / 32), mask=valid)


@pytest.fixture(scope="module")
def team_work(tmp_path_factory, raster):
    """A tile that two painted, one that a lead settled, and one voted negative. No test may change it."""
    project = on_the_ground(tmp_path_factory.mktemp("team"), raster)
    ana, bo = add_person(project, "Ana"), add_person(project, "=Bo <i>")
    first, second, third = (tile.id for tile in tiles_of(project))
    answer_tile(project, first, {ana: PILE, bo: box(3, 5, 11, 2) + box(20, 20)})
    answer_tile(project, second, {ana: PILE, bo: BLANK})
    assert not order(project, add_person(project, "Lead", Role.LEAD), second, "majority")
    answer_tile(project, third, {ana: False, bo: False})
    return project


def final_masks(project, folder):
    export_labels(project, folder, "masks")
    return {path.stem: np.asarray(Image.open(path)).tolist() for path in folder.glob("masks/*")}


def state_of(project):
    with project.store.read() as session:
        people = [user.name for user in list_users(session)]
    return people, [(tile.state, basis_of(project, tile.id)) for tile in tiles_of(project)]


@pytest.mark.parametrize("format", ["dataset", "one-hot-masks", "cvat", "coco", "label-studio", "geojson"])
def test_an_archive_brings_every_pixel_to_another_project_once(team_work, raster, tmp_path, format):
    export_labels(team_work, tmp_path / "out.zip", format)
    other = on_the_ground(tmp_path / "other", raster)

    def bring(**options):
        chosen = format if format in EXPORTERS and "masks" not in format else "masks"
        return import_labels(other, [tmp_path / "out.zip"], ImportOptions("All", chosen, True, **options))

    before = state_of(other)
    foreseen = bring(dry_run=True)
    assert state_of(other) == before and "nothing was changed" in import_in_words(foreseen)
    done = bring()
    assert (
        not done.problems
        and import_in_words(done).splitlines()[1:] == import_in_words(foreseen).splitlines()[1:]
    )
    masks = final_masks(other, tmp_path / "theirs")
    assert masks == final_masks(team_work, tmp_path / "ours") and len(masks) == 3
    assert np.unique(list(masks.values())).tolist() == [0, 1, 2, 255]
    after, again = state_of(other), bring()
    assert (again.imported, again.unchanged) == (0, done.imported) and state_of(other) == after


@pytest.mark.parametrize("format", EXPORT_FORMATS)
def test_the_same_labels_give_the_same_archive(team_work, tmp_path, monkeypatch, format):
    export_labels(team_work, tmp_path / "a.zip", format)
    monkeypatch.setattr(time, "time", lambda: 2e9)
    export_labels(team_work, tmp_path / "later/b.zip", format)
    assert (tmp_path / "a.zip").read_bytes() == (tmp_path / "later/b.zip").read_bytes()
    assert {entry.date_time[0] for entry in zipfile.ZipFile(tmp_path / "a.zip").infolist()} == {1980}
    with pytest.raises(DebrislabError, match="already exists"):
        export_labels(team_work, tmp_path / "a.zip", format)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.zip", "later"]


def test_only_the_newest_of_the_browsers_exports_is_kept(tmp_path):
    for name in ("export-9", "export-10", "export-9-for-the-paper"):
        (tmp_path / f"{name}.zip").touch()
    remove_other_archives(tmp_path / "export-10.zip")
    assert {path.stem for path in tmp_path.iterdir()} == {"export-10", "export-9-for-the-paper"}


def test_label_studio_keeps_who_labelled_what(team_work, raster, tmp_path):
    export_labels(team_work, tmp_path / "out", "label-studio", names=True)
    before = state_of(team_work)
    assert import_labels(team_work, [tmp_path / "out"], ImportOptions(format="label-studio")).imported == 0
    assert state_of(team_work) == before

    other = on_the_ground(tmp_path / "other", raster)
    with pytest.raises(DebrislabError, match="Nobody in these files is called 'Anna'"):
        import_labels(other, [tmp_path / "out"], ImportOptions(None, "label-studio", people={"Anna": "A"}))
    result = import_labels(
        other, [tmp_path / "out"], ImportOptions(None, "label-studio", people={"ana": "A"})
    )
    assert "By: =Bo <i> 3 (new here), A 3 (new here)." in import_in_words(result)
    assert [tile.state for tile in tiles_of(other)] == ["complete", "held", "complete"]
    theirs = stored_masks(other, tiles_of(other)[1].id)
    assert np.array_equal(theirs["A"], PILE) and not theirs["=Bo <i>"].any()


def test_an_old_export_does_not_undo_newer_work(tmp_path):
    project = make_project(tmp_path / "project", tiles=4, annotators=1)
    ana, from_label_studio = add_person(project, "Ana"), ImportOptions(format="label-studio")
    for tile_id, answer in enumerate((box(), False, False, box()), start=1):
        answer_tile(project, tile_id, {ana: answer}, seconds=None if tile_id == 4 else 30)
    export_labels(project, tmp_path / "old", "label-studio")
    answer_tile(project, 4, {ana: box(1, 1)}, seconds=None)
    for tile_id, answer in enumerate((PILE, PILE, True, PILE), start=1):
        answer_tile(project, tile_id, {ana: answer})
    before = state_of(project)
    assert import_labels(project, [tmp_path / "old"], from_label_studio).unchanged == 4
    assert state_of(project) == before

    export_labels(project, tmp_path / "new", "label-studio")
    answer_tile(project, 1, {ana: BLANK}, seconds=None)  # A mistaken import can be taken back.
    assert import_labels(project, [tmp_path / "old"], from_label_studio).imported == 0
    assert import_labels(project, [tmp_path / "new"], from_label_studio).imported == 1
    assert np.array_equal(stored_masks(project, 1)["Ana"], PILE)
    with pytest.raises(DebrislabError, match="No complete tile is georeferenced"):
        export_labels(project, tmp_path / "map", "geojson")


def test_of_several_peoples_masks_none_is_guessed_to_be_final(tmp_path):
    project = make_project(tmp_path / "project", tiles=3)
    marked = {"type": "rectanglelabels", "value": {"width": 50, "height": 50, "rectanglelabels": ["low"]}}
    annotations = [{"completed_by": 1, "result": [marked]}, {"completed_by": 2, "result": []}]
    unknown = marked | {"value": marked["value"] | {"rectanglelabels": ["rubble"]}}
    tasks = {
        "t00": annotations,
        "t01": [{"completed_by": 1, "result": [unknown]}, annotations[1]],
        "t02": [*annotations, {"completed_by": 1, "result": []}],
    }
    path = save_json(tmp_path, [{"data": {"image": name}, "annotations": own} for name, own in tasks.items()])
    result = import_labels(project, [path], ImportOptions(None, "label-studio", as_consensus=True))
    assert (result.imported, result.finals) == (4, 0) and "could be final" in result.problems[1]
    assert not tiles_of(project, TileState.COMPLETE)


def test_tiles_of_one_name_are_told_apart_by_event_and_in_exports(tmp_path):
    project = make_project(tmp_path / "project", tiles=1, annotators=1)
    add_imagery(project, write_images(tmp_path / "second", 1, seed=5), event="other")
    for event, mask in (("STORM", box()), ("other", PILE)):
        Image.fromarray(mask).save(tmp_path / "t00.png")
        assert import_labels(project, [tmp_path / "t00.png"], ImportOptions("A", event=event)).imported == 1
    export_labels(project, tmp_path / "out", "coco")
    assert import_labels(project, [tmp_path / "out"], ImportOptions("B", "coco")).imported == 2
    assert np.array_equal(stored_masks(project, 1)["B"], box())
    assert np.array_equal(stored_masks(project, 2)["B"], PILE)

    renamed = save_json(tmp_path, {"shapes": [], "imagePath": tiles_of(project)[1].name}, "t00.json")
    assert "fits 2 tiles" in import_labels(project, [renamed], ImportOptions("B", "labelme")).problems[0]


@pytest.mark.parametrize(("gsd", "orientation"), [(None, 1), (None, 6), (0.02, 1)])
def test_a_label_on_a_large_image_is_cut_as_the_image_was(tmp_path, gsd, orientation):
    shape = (1500, 2600) if gsd else (40, 1100)
    mask = (np.add.outer(np.arange(shape[0]) // 30, np.arange(shape[1]) // 170) % 3).astype(np.uint8)
    photo, exif = Image.fromarray(60 + 80 * mask), Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = photo.transpose(Image.Transpose.ROTATE_90) if orientation == 6 else photo
    stored.save(tmp_path / "big.jpg", exif=exif, quality=95)
    Image.fromarray(mask).save(tmp_path / "big.png")
    project = make_project(tmp_path / "project", tiles=0)
    add_imagery(project, tmp_path / "big.jpg", gsd=gsd)
    result = import_labels(project, [tmp_path / "big.png"], ImportOptions("A"))
    assert not result.problems and result.imported == len(tiles_of(project)) > 1
    for tile in tiles_of(project):
        picture, cut = project.picture(tile), stored_masks(project, tile.id)["A"]
        shown = np.where(picture.valid, np.round((picture.pixels[..., 0] - 60.0) / 80), 255)
        assert (cut == shown).mean() > (0.97 if gsd else 0.9999)


def papers_dataset(folder, layout):
    """Ids 126 and 1260 are Ian's, and one is the start of the other. Only 1260 is without debris."""
    write_images(folder / "noise", 4)
    for place, number in enumerate((126, 1260, 12527, 20133)):
        name = f"post-rgb-{number:06d}_merged"
        (folder / "data/original").mkdir(parents=True, exist_ok=True)
        (folder / "data" / layout).mkdir(exist_ok=True)
        (folder / f"noise/t0{place}.png").rename(folder / f"data/original/{name}_50m.png")
        mask = (BLANK if number == 1260 else PILE).repeat(place + 1, 0).repeat(place + 1, 1)
        if layout == "segmentation_merged":
            one_hot = 255 * np.eye(3, dtype=np.uint8)[2 - mask]
            Image.fromarray(one_hot).save(folder / "data" / layout / f"{name}_onehot.png")
        elif mask.any():
            Image.fromarray(mask).save(folder / "data" / layout / f"{name}_50m.png")
    return folder / "data"


@pytest.mark.parametrize("layout", ["segmentation_merged", "annotations"])
def test_the_papers_dataset_comes_in_with_one_command(tmp_path, layout):
    project, data = make_project(tmp_path / "project", tiles=0), papers_dataset(tmp_path, layout)
    foreseen = import_labels(project, [data], ImportOptions(format="paper", dry_run=True))
    assert foreseen.imported == 4 and state_of(project) == ([], [])
    done = import_labels(project, [data], ImportOptions(format="paper"))
    assert not done.problems and "New test tiles of Ida: 1." in import_in_words(done)
    assert set(import_in_words(done).splitlines()[1:]) == set(import_in_words(foreseen).splitlines()[1:])
    export_dataset(project, tmp_path / "out")
    tiles = read_dataset(tmp_path / "out").tiles
    assert [(tile.event, tile.split == Split.TEST, tile.tile_meters) for tile in tiles] == [
        ("Ian", False, 50),
        ("Ian", False, 50),
        ("Ida", True, 50),
        ("Ike", False, 50),
    ]
    assert all(map(np.array_equal, [tile.read()[1] for tile in tiles], [PILE, BLANK, PILE, PILE]))
    before = state_of(project)
    assert import_labels(project, [data], ImportOptions(format="paper")).unchanged == 4
    assert state_of(project) == before

    lost = next(data.glob(f"{layout}/*000126*"))
    (data / "prompts_vis/high").mkdir(parents=True)
    lost.rename(data / "prompts_vis/high" / lost.name)
    (problem,) = import_labels(project, [data], ImportOptions(format="paper")).problems
    assert "000126" in problem and "mask is missing" in problem and state_of(project) == before


def test_positives_are_counted_as_an_export_labels_them_under_a_rule_that_learns(tmp_path):
    hold_none = {"rule": "weighted", "hold_share_of_tile": 1}
    project = make_project(tmp_path / "project", tiles=5, annotators=4, labeling=hold_none)
    careful, also_careful, misses_top, misses_bottom = add_team(project, 4)
    top, bottom = box(side=16), box(16, 16, 16)
    for tile_id in range(1, 5):
        both = dict.fromkeys((careful, also_careful), top + bottom)
        answer_tile(project, tile_id, both | {misses_top: bottom, misses_bottom: top})
    answer_tile(project, 5, {careful: BLANK, also_careful: BLANK, misses_top: top, misses_bottom: top})
    export_dataset(project, tmp_path / "out")
    exported = json.loads((tmp_path / "out/dataset.json").read_text())["counts"]["positive"]
    assert count_positives(project) == exported != project_status(project).count(positive=True)
