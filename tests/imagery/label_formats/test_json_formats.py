import base64
import json

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask

from imagery.masks import encode_png
from tests.imagery.label_formats.reading import drawing, read, save_json

BOX = [[1, 1], [4, 1], [4, 3], [1, 3]]
BOXED = drawing("000000", "022200", "022200", "000000")


def coco(*annotations, **image):
    return {
        "annotations": [
            {"image_id": "7", "category_id": category, "segmentation": shape}
            for category, shape in annotations
        ],
        "images": [{"id": 7.0, "file_name": "in\\0a1b2c3d-t.JPG", "width": 6, "height": 4} | image],
        "categories": [
            {"id": 0, "name": "Low-Density"},
            {"id": 5, "name": "HIGH"},
            {"id": 6, "name": "boat"},
        ],
    }


def test_coco_polygons_and_both_kinds_of_runs_agree(tmp_path):
    compressed = coco_mask.encode(np.asfortranarray(np.uint8(BOXED) // 2))["counts"].decode()
    for shape in (
        [np.ravel(BOX).tolist(), [0, 0, 1, 1]],
        {"size": [4, 6], "counts": [5, 2, 2, 2, 2, 2, 9]},
        {"size": [4, 6], "counts": compressed},
    ):
        found = read("coco", save_json(tmp_path, coco((5, shape))))
        assert found.mask.tolist() == BOXED and found.labels[0].target == ("0a1b2c3d-t",)


def test_in_coco_high_covers_low_and_an_ignored_class_may_be_a_box(tmp_path):
    content = coco((5, [np.ravel(BOX).tolist()]), (0, [[0, 0, 2, 0, 2, 4, 0, 4]]), (6, []))
    found = read("coco", save_json(tmp_path, content), classes={"boat": "ignore"})
    assert found.mask.tolist() == drawing("110000", "122200", "122200", "110000")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_saved_again_by_notepad_reads_the_same(tmp_path, encoding):
    text = json.dumps(coco((5, [np.ravel(BOX).tolist()]), file_name="é.png"), indent=1, ensure_ascii=False)
    (tmp_path / "a.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    found = read("coco", tmp_path)
    assert found.mask.tolist() == BOXED and found.labels[0].target == ("é",)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (coco((6, [])), "unknown classes: boat"),
        (coco((9, [])), "unknown classes: category 9"),
        (coco((5, [])), "outlines no area"),
        (coco(width=12, height=8), "12 x 8 px, but its image is 6 x 4"),
        (coco((5, {"size": [6, 4], "counts": [24]})), "4 x 6 px"),
        (coco((5, {"size": [4, 6], "counts": [20, 5]})), "do not add up"),
        (coco((5, {"size": [4, 6], "counts": [30, -6]})), "do not add up"),
        (coco((5, [[0, 0, 1, 1, 2]])), "not pairs of numbers"),
        (coco((5, [[0, 0, 1, 1, 2, 1e12]])), "px away"),
        (coco((5, []), id=8), "1 images that it lacks"),
        ([{"image_id": 1, "score": 0.9}], "lacks the images or annotations"),
        ({"images": coco()["images"]}, "lacks the images or annotations"),
    ],
)
def test_bad_coco_names_its_fault(tmp_path, content, cause):
    assert cause in read("coco", save_json(tmp_path, content)).problem


def task(*results, **annotation):
    return {
        "data": {"image": "/data/upload/1/0a1b2c3d-t.png"},
        "annotations": [{"result": results} | annotation],
    }


def region(kind, **value):
    return {"type": kind, "original_width": 6, "original_height": 4, "value": {kind: ["high"]} | value}


PERCENT_BOX = (np.array(BOX) / (6, 4) * 100).tolist()


@pytest.mark.parametrize(
    "results",
    [
        [region("polygonlabels", points=PERCENT_BOX)],
        [region("rectanglelabels", x=100 / 6, y=25, width=50, height=50)],
        [region("rectanglelabels", x=400 / 6, y=25, width=100 / 3, height=75, rotation=90)],
        [region("ellipselabels", x=250 / 6, y=50, radiusX=28, radiusY=28)],
        [
            {"id": "a", "type": "polygon", "value": {"points": PERCENT_BOX}},
            {"id": "a", "type": "labels", "value": {"points": PERCENT_BOX, "labels": ["high"]}},
            {"type": "choices", "value": {"choices": ["blurry"]}},
            {"type": "relation", "from_id": "a", "to_id": "a"},
        ],
    ],
)
def test_label_studio_regions_are_in_percent(tmp_path, results):
    assert read("label-studio", save_json(tmp_path, [task(*results)])).mask.tolist() == BOXED


def test_only_what_people_submitted_in_label_studio_is_an_answer(tmp_path):
    marked = {"result": [region("polygonlabels", points=PERCENT_BOX)]}
    annotations = [
        {"completed_by": 3, "result": []},
        {"completed_by": {"id": 4, "email": "ana@example.org"}, "ground_truth": True} | marked,
        {"completed_by": {"id": 5, "first_name": "Bo", "last_name": "Li"}} | marked,
        {"completed_by": 6, "was_cancelled": True, "result": []},
    ]
    tasks = [
        {"data": {"img": "https://example.org/a%20b.jpg?sig=x/y.png"}, "annotations": annotations},
        {"data": {"image": "u.png"}, "annotations": [], "predictions": [marked], "drafts": [marked]},
    ]
    found = read("label-studio", save_json(tmp_path, tasks))
    assert [(label.target, label.person, label.is_final) for label in found.labels] == [
        (("a b",), "Label Studio user 3", False),
        (("a b",), "ana@example.org", True),
        (("a b",), "Bo Li", False),
    ]
    assert [mask.sum() for mask in found.masks] == [0, 12, 12] and list(found.notes.values()) == [1, 1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (task(region("keypointlabels", x=5, y=5, width=1)), "outlines no area"),
        (task({"type": "choices", "value": {"choices": ["debris"]}}), "unknown classes: debris"),
        (task({"type": "choices", "value": {"choices": ["high"]}}), "draws no region"),
        (task(region("polygonlabels", points=BOX) | {"original_width": 60}), "60 x 4 px"),
        (task(region("brushlabels", rle=[0, 0, 0, 24, 57, 27, 252, 96])), "covers 6 pixels"),
        (task(region("brushlabels", rle=[0, 0, 0, 96, 57, 27, 252, 96])), "cut short"),
        ({"image": "t.png", "tag": []}, "JSON-MIN"),
    ],
)
def test_bad_label_studio_names_its_fault(tmp_path, content, cause):
    assert cause in read("label-studio", save_json(tmp_path, [content])).problem


def labelme(*shapes):
    listed = [dict(zip(("label", "shape_type", "points", "mask"), shape, strict=False)) for shape in shapes]
    return {"shapes": listed, "imagePath": "..\\images\\t.jpg", "imageWidth": 6, "imageHeight": 4}


def test_labelme_shapes_cover_each_other_in_order(tmp_path):
    crop = base64.b64encode(encode_png(Image.fromarray(np.uint8([[1, 0], [0, 1]])))).decode()
    content = labelme(
        ("high", "rectangle", [[4, 3], [0, 0]]),
        ("_background_", "circle", [[1.5, 1.5], [1.5, 2.1]]),
        ("low", "polygon", [[3, 0], [5, 0], [5, 1], [3, 1]]),
        ("__ignore__", "mask", [[4, 2], [5, 3]], crop),
    )
    found = read("labelme", save_json(tmp_path, content))
    assert found.mask.tolist() == drawing("222110", "202200", "2222x0", "00000x")
    assert found.labels[0].target == ("labels", "t")
    assert (
        "outlines no area" in read("labelme", save_json(tmp_path, labelme(("low", "line", BOX[:2])))).problem
    )


def test_a_labelme_file_that_only_flags_debris_is_not_free_of_it(tmp_path):
    def flagged(**flags):
        return read("labelme", save_json(tmp_path, labelme() | {"flags": flags}))

    assert "draws no region" in flagged(high=True).problem
    assert "unknown classes: rubble" in flagged(rubble=True).problem
    assert not flagged(high=False, none=True).mask.any()


def test_the_tasks_after_one_without_an_image_are_read(tmp_path):
    found = read("label-studio", save_json(tmp_path, [task() | {"data": {}}, task()]))
    assert "Task 1 does not name one image" in found.problem and len(found.masks) == 1
