"""Labels find their own image through folders and renamings, or none."""

import base64
import json
import re
import shutil
import unicodedata
from dataclasses import replace
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image

from consensus.classes import MASK_VALUES
from debrislab.transfer.exporting import EXPORT_FORMATS, export_labels
from debrislab.transfer.importing import ImportOptions, import_labels
from debrislab.transfer.importing.naming import long_name
from imagery.label_formats import IMPORTERS
from imagery.label_formats.files import LabelFile
from imagery.label_formats.folders import ImagePlace, LabelPlace, telling
from imagery.label_formats.image_names import image_folders
from imagery.masks import encode_mask
from tests.imagery.label_formats.reading import save_json
from tests.imagery.rasters import north_up, texture, write_raster
from tests.projects import add_imagery, box, make_project, stored_masks, tiles_of

SIDE = 32
FORMATS = ["masks", "cvat", "coco", "label-studio", "labelme"]
SQUARE = [[0, 0], [8, 0], [8, 8], [0, 8]]
LONG = "Fort Myers Beach north of the pier, second pass at low tide, after the first clearing"


def project_of(folder, paths, size=(SIDE, SIDE)):
    """Returns the project, and the ids of each image's tiles."""
    project, ids = make_project(folder / "project", tiles=0, annotators=1), {}
    for number, path in enumerate(paths):
        (file := folder / "photos" / path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(texture(*size, seed=number).transpose(1, 2, 0)).save(file)
        add_imagery(project, file)
        ids[path] = sorted({tile.id for tile in tiles_of(project)}.difference(*ids.values()))
    return project, ids


def write_labels(format, folder, drawn, size=(SIDE, SIDE)):
    """`drawn` says of each image's path whether it has a square of high density."""
    folder.mkdir(parents=True)
    points, (height, width) = np.array(SQUARE), size
    if format == "coco":
        images = [{"id": path, "file_name": path} for path in drawn]
        shape = {"category_id": 1, "segmentation": [points.ravel().tolist()]}
        shapes = [shape | {"image_id": path} for path in drawn if drawn[path]]
        save_json(
            folder, {"images": images, "annotations": shapes, "categories": [{"id": 1, "name": "high"}]}
        )
    elif format == "label-studio":
        value = {"points": (points * 100 / (width, height)).tolist(), "polygonlabels": ["high"]}
        result = [{"type": "polygonlabels", "value": value}]
        tasks = [
            {
                "data": {"image": f"/data/local-files/?d={quote(path)}"},
                "annotations": [{"result": result * has}],
            }
            for path, has in drawn.items()
        ]
        save_json(folder, tasks)
    elif format == "labelme":
        for number, (path, has) in enumerate(drawn.items()):
            content = {
                "shapes": [{"label": "high", "points": SQUARE}] * has,
                "imagePath": path.replace("/", "\\"),
            }
            save_json(folder, content, f"label {number}.json")
    else:
        if format == "cvat":
            (folder / "labelmap.txt").write_text("background:0,0,0::\nlow:1,1,0::\nhigh:2,2,0::")
        for path, has in drawn.items():
            file = (folder / ("SegmentationClass" if format == "cvat" else "") / path).with_suffix(".png")
            file.parent.mkdir(parents=True, exist_ok=True)
            mask = np.zeros(size, np.uint8)
            mask[:8, :8] = 2 * has
            file.write_bytes(encode_mask(mask))
    return folder


@pytest.fixture
def bring(tmp_path):
    """Imports under a new name, and gives the result with that person's pixels on each image."""

    def bring(project_and_ids, format, drawn, size=(SIDE, SIDE), **options):
        (project, ids), number = project_and_ids, len(list(tmp_path.iterdir()))
        who = f"{tmp_path.name} {number}"
        folder = write_labels(format, tmp_path / ("x" * (number + 2)) / "labels", drawn, size)
        result = import_labels(project, [folder], ImportOptions(who, format, **options))
        masks = {path: [stored_masks(project, one).get(who) for one in own] for path, own in ids.items()}
        stored = {path: own for path, own in masks.items() if own[0] is not None}
        return result, {path: sum(int((mask == 2).sum()) for mask in own) for path, own in stored.items()}

    return bring


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    paths = [
        *("flight1/DJI_0001.JPG", "flight2/DJI_0001.JPG", "flight1/DJI_0002.JPG", "harbour/roof.jpg"),
        *("harbour/100MEDIA/DJI_0003.JPG", "marina/100MEDIA/DJI_0003.JPG"),
        *("Pine Island (2).jpg", "Peñuelas 7.jpg", "ano.jpg", "a b.jpg", "a_b.jpg", f"{LONG}.jpg"),
    ]
    return project_of(tmp_path_factory.mktemp("survey"), paths)


@pytest.mark.parametrize("format", FORMATS)
def test_photos_of_one_name_are_told_apart_by_folder(survey, bring, format):
    drawn = {
        "flight1/DJI_0001.JPG": False,
        "flight2/DJI_0001.JPG": True,
        "marina/100MEDIA/DJI_0003.JPG": True,
    }
    result, stored = bring(survey, format, drawn)
    assert not result.problems and stored == {path: 64 * has for path, has in drawn.items()}

    result, stored = bring(survey, format, {"flight2/DJI_0002.JPG": True})
    assert not stored and re.search("'flight2'.*flight1/DJI_0002.JPG.*--ignore-folders", result.problems[0])
    _, stored = bring(survey, format, {"flight2/DJI_0002.JPG": True}, ignore_folders=True)
    assert stored == {"flight1/DJI_0002.JPG": 64}

    result, stored = bring(survey, format, {"harbour/roof.jpg": False, "town/roof.jpg": True})
    assert stored == {"harbour/roof.jpg": 0} and "another folder" in result.problems[0]


@pytest.mark.parametrize("format", FORMATS)
def test_a_name_alone_does_not_put_a_label_from_another_place_on_a_tile(survey, bring, format):
    result, stored = bring(survey, format, {"north-pier/roof.jpg": True})
    assert not stored and re.search("'north-pier'.*harbour/roof.jpg.*--ignore-folders", *result.problems)
    for folder in ("images/default", "to label", "Batch 2", "valid"):
        assert bring(survey, format, {f"{folder}/roof.jpg": True}, dry_run=True)[0].imported == 1

    copied = {f"usb stick/{name}.jpg": True for name in ("roof", "ano", "a b")}
    assert bring(survey, format, copied, dry_run=True)[0].imported == 3
    others = {f"usb stick/{name}.jpg": True for name in ("dock", "boat", "road", "yard")}
    result, _ = bring(survey, format, copied | others, dry_run=True)
    assert not result.imported and "Left out 4 labels for one cause" in result.problems[0]


def test_a_folder_may_be_a_persons(survey, tmp_path):
    labels = write_labels("coco", tmp_path / "labels", {"by_Ngozi/roof.jpg": True})
    assert import_labels(survey[0], [labels], ImportOptions("Ngozi Okafor", "coco", dry_run=True)).imported


@pytest.mark.parametrize(("format", "pictures"), [("coco", "images"), ("cvat", "JPEGImages"), ("masks", "")])
@pytest.mark.parametrize(("path", "is_ours"), [("north-pier/roof.jpg", True), ("roof.jpg", False)])
def test_the_picture_that_comes_with_a_label_decides(survey, tmp_path, format, pictures, path, is_ours):
    project, labels = survey[0], write_labels(format, tmp_path / "labels", {path: True})
    (picture := labels / pictures / path).parent.mkdir(parents=True, exist_ok=True)
    Image.open(project.folder.parent / "photos" / ("harbour/roof.jpg" if is_ours else "ano.jpg")).save(
        picture, quality=90
    )
    result = import_labels(project, [labels], ImportOptions("A", format, dry_run=True))
    assert result.imported == is_ours and (is_ours or "picture that came with it" in result.problems[0])


def test_a_name_without_its_folder_is_told_the_folders(survey, bring):
    result, stored = bring(survey, "coco", {"images/DJI_0003.JPG": True})
    assert not stored and "harbour/100MEDIA/DJI_0003.JPG or marina/100MEDIA" in result.problems[0]


def test_large_photos_are_told_apart_and_found_renamed_too(tmp_path, bring):
    size = (16, 1100)
    large = project_of(tmp_path / "large", ["day1/DJI_0001.JPG", "day2/DJI_0001.JPG", "pier (2).jpg"], size)
    _, stored = bring(large, "coco", {"day2/DJI_0001.JPG": True, "0a1b2c3d-pier_2.jpg": True}, size)
    assert stored == {"day2/DJI_0001.JPG": 64, "pier (2).jpg": 64}


@pytest.mark.parametrize(
    ("label", "image", "is_another"),
    [
        ("C:/Users/ana/Flight 01/DJI_0001", "/srv/flight1.zip/DJI_0001", False),
        ("../images/DJI_0001", "/srv/flight1/DJI_0001", False),
        ("to label/roof", "/srv/harbour/roof", False),
        ("train/roof", "/srv/harbour/roof", False),
        ("20220930/roof", "/srv/2022-09-30/roof", False),
        ("/data/upload/2/DJI_0001", "/srv/1/DJI_0001", False),
        ("2022-10-02/roof", "/srv/2022-09-30/roof", True),
        ("test/images/7", "/srv/train/images/7", True),
        ("pre-event/roof", "/srv/post_event/roof", True),
        ("site B/roof", "/srv/site_a/roof", True),
        ("marina/IMG_0412", "/srv/harbour/IMG_0412", True),
        ("D:/marina/DCIM/100MEDIA/DJI_0001", "/srv/harbour/DCIM/100MEDIA/DJI_0001", True),
    ],
)
def test_which_folders_are_another_images(label, image, is_another):
    *folders, name = image.split("/")
    against = LabelPlace.of(image_folders(label), LabelFile(PurePosixPath("a.json"), 0, None)).against(
        ImagePlace(telling(folders), ()), name
    )
    assert bool(against) == is_another


def uploaded(name, form="NFC"):
    """What Django stores for Label Studio's project 1."""
    stem = "0a1b2c3d-" + re.sub(r"[^-\w.]", "", unicodedata.normalize(form, name).strip().replace(" ", "_"))
    room = 100 - len("upload/1/.png")
    return stem if len(stem) <= room else f"{stem[: room - 8]}_Ab3dE9x"


@pytest.mark.parametrize("format", FORMATS)
def test_names_are_matched_through_uploads(survey, bring, format):
    names = [
        uploaded("Pine Island (2)"),
        uploaded("Peñuelas 7", "NFD"),
        uploaded(LONG),
        f"roof_jpg.rf.{'c' * 32}",
    ]
    result, stored = bring(survey, format, {f"{name}.png": True for name in names})
    assert not result.problems
    assert stored.keys() == {"Pine Island (2).jpg", "Peñuelas 7.jpg", f"{LONG}.jpg", "harbour/roof.jpg"}


@pytest.mark.parametrize(
    ("name", "said"),
    [
        (uploaded("a b"), "fits 2 tiles"),
        ("año", "No tile has this name"),
        ("roof_1", "Nearest: roof."),
        ("roof_mask", "Nearest: roof."),
        (uploaded("Pine Islnd (2)"), "Nearest: Pine Island (2)."),
        ("zebra", "name. Ingest its image"),
    ],
)
def test_a_name_that_is_only_near_is_suggested_and_not_taken(survey, bring, name, said):
    result, stored = bring(survey, "coco", {f"{name}.png": True})
    assert not stored and said in result.problems[0]


def test_a_mask_named_by_its_cell_needs_its_event(tmp_path):
    project = make_project(tmp_path / "project", tiles=0)
    add_imagery(project, write_raster(tmp_path / "a.tif", texture(32, 128), north_up(50 / 32)), event="Ian")
    tile = tiles_of(project)[1]
    (path := tmp_path / f"{tile.name.removeprefix('Ian_')}.png").write_bytes(encode_mask(box()))
    (problem,) = import_labels(project, [path], ImportOptions("A")).problems
    assert f"Nearest: {tile.name}. Choose an event" in problem
    assert import_labels(project, [path], ImportOptions("A", event="ian")).imported == 1
    assert np.array_equal(stored_masks(project, tile.id)["A"], box())

    (others := tmp_path / "others").mkdir()
    for tile in tiles_of(project):
        shutil.copy(path, others / f"{tile.name.replace('Ian', 'ian-post')}.png")
    (problem,) = import_labels(project, [others], ImportOptions("A")).problems
    assert re.search("Left out 4 labels.*change 'ian-post_' to 'Ian_'", problem)


@pytest.mark.parametrize("format", FORMATS[1:])
def test_an_export_without_a_shape_is_a_question(survey, bring, format):
    blank = {"ano.jpg": False, "a b.jpg": False}
    result, stored = bring(survey, format, blank)
    assert not stored and re.search("Left out 2 masks.*--confirm-empty", *result.problems)
    for drawn, options in ((blank, {"confirm_empty": True}), (blank | {"roof.jpg": True}, {})):
        result, stored = bring(survey, format, drawn, **options)
        assert not result.problems and stored["ano.jpg"] == stored["a b.jpg"] == 0


def as_labelme(folder):
    """There is no such export, so its files are made from our masks."""
    for path in list(folder.glob("masks/*.png")):
        mask, shapes = np.asarray(Image.open(path)), []
        for value, label in ((1, "low"), (2, "high"), (255, "__ignore__")):
            crop = base64.b64encode(encode_mask(np.uint8(mask == value))).decode()
            corners = [[0, 0], [SIDE - 1, SIDE - 1]]
            shapes.append({"label": label, "shape_type": "mask", "points": corners, "mask": crop})
        save_json(folder, {"shapes": shapes, "imagePath": f"images\\{path.name}"}, f"{path.stem}.json")
    return folder


def through_an_upload(folder, into):
    tasks = json.loads((folder / "tasks.json").read_text())
    names = {
        f"/data/local-files/?d=images/{quote(path.stem)}.png": path.stem for path in folder.glob("images/*")
    }
    for task in tasks:
        task["data"]["image"] = f"/data/upload/1/{quote(uploaded(names[task['data']['image']]))}.png"
    return save_json(into, tasks)


AWKWARD = [*"ab7 ._-()#%&+,'=", "é", "e\u0301", "ß", "屋根", "🏠", ".png", "%20", "0a1b2c3d-", "_r00_c00"]
FOLDERS = ["images", "masks", "flight1", "flight2", "flight3", "train", "test", "2022-09-30", "2022-10-02"]


@pytest.mark.parametrize("seed", range(2))
def test_random_masks_go_out_and_come_back_in_every_format(tmp_path, seed):
    rng = np.random.default_rng(seed)
    twice, once, event, *odd = (f"x{''.join(rng.choice(AWKWARD, 5))}{number}" for number in range(6))
    first, second, third = rng.choice(FOLDERS + odd, 3, replace=False)
    project, _ = project_of(
        tmp_path, [f"{first}/{twice}.png", f"{second}/{twice}.jpg", f"{first}/{once}.png"]
    )
    raster = write_raster(tmp_path / "a.tif", texture(SIDE, SIDE, 9), north_up(50 / SIDE))
    add_imagery(project, raster, event=event)
    masks = {}
    (tmp_path / "own").mkdir()
    for tile in tiles_of(project):
        masks[tile.id] = rng.choice(np.uint8(sorted(MASK_VALUES)), (SIDE, SIDE), p=(0.85, 0.05, 0.05, 0.05))
        name = long_name(tile) if tile.id <= 2 else tile.name
        (tmp_path / "own" / f"{name}.png").write_bytes(encode_mask(masks[tile.id]))
    assert import_labels(project, [tmp_path / "own"], ImportOptions("Own", as_consensus=True)).imported == 4

    outs = {format: tmp_path / "out" / format / third for format in EXPORT_FORMATS}
    for format, out in outs.items():
        export_labels(project, out, format)
    outs["labelme"] = as_labelme(outs["masks"])
    outs["uploaded"] = through_an_upload(outs["label-studio"], tmp_path)
    for format, out in outs.items():
        if out.is_dir() and rng.random() < 0.5:
            out = Path(shutil.make_archive(out, "zip", out))
        reader = "label-studio" if format == "uploaded" else format if format in IMPORTERS else "masks"
        options = ImportOptions(format, reader)
        if reader == "label-studio":
            (named,) = import_labels(project, [out], replace(options, dry_run=True)).named_people
            options = replace(options, people={named: format})
        assert not import_labels(project, [out], options).problems, format
        for tile in tiles_of(project):
            if format != "geojson" or tile.cell_column is not None:
                assert np.array_equal(stored_masks(project, tile.id)[format], masks[tile.id]), format
