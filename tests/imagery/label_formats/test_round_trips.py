import json
from xml.etree import ElementTree

import numpy as np
import pyogrio
import pytest
import shapely
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from pycocotools.coco import COCO

from consensus.classes import MASK_VALUES
from imagery.label_formats import EXPORTERS
from tests.imagery.label_formats.reading import drawing, read, write

MASK = np.uint8(drawing("0112x0", "011220", "000000", "200001"))
masks = st.sets(st.sampled_from(MASK_VALUES), min_size=1).flatmap(
    lambda values: arrays(
        np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=24), elements=st.sampled_from(sorted(values))
    )
)


@pytest.mark.parametrize("format", EXPORTERS)
@settings(max_examples=25)
@given(mask=masks)
@example(mask=np.uint8([[0, 255]]))
@example(mask=np.uint8([[255]]))
@example(mask=np.uint8([[2]]))
@example(mask=np.repeat(np.uint8([[0], [1]]), 17_000, axis=1))
def test_every_format_gives_back_every_pixel(tmp_path_factory, format, mask):
    folder = write(format, tmp_path_factory.mktemp("trip"), mask)
    back = read("masks" if format.endswith("masks") else format, folder, mask.shape)
    assert np.array_equal(back.mask, mask)


def test_each_kind_of_mask_holds_what_its_name_says(tmp_path):
    def saved(format):
        return Image.open(write(format, tmp_path / format, np.uint8([[0, 1, 2, 255]])) / "masks/roof.png")

    for format, mode in (("masks", "L"), ("palette-masks", "P")):
        assert (saved(format).mode, np.asarray(saved(format)).tolist()) == (mode, [[0, 1, 2, 255]])
    assert np.asarray(saved("colour-masks"))[0, :3].tolist() == [[0, 0, 0], [255, 221, 0], [200, 0, 200]]
    assert np.asarray(saved("one-hot-masks"))[0].tolist() == [[0, 0, 255], [0, 255, 0], [255, 0, 0], [0] * 3]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pycocotools_opens_our_coco(tmp_path):
    coco = COCO(write("coco", tmp_path, MASK) / "annotations/instances_default.json")
    assert (tmp_path / "images/default" / coco.imgs[1]["file_name"]).is_file()
    found = {coco.cats[one["category_id"]]["name"]: one for one in coco.anns.values()}
    for name, value in (("low density", 1), ("high density", 2), ("no data", 255)):
        assert np.array_equal(coco.annToMask(found[name]), value == MASK)
    assert (found["high density"]["area"], found["high density"]["bbox"]) == (4, [0, 0, 5, 4])


def test_gdal_opens_our_geojson_with_true_areas(tmp_path):
    write("geojson", tmp_path, MASK)
    meta, _, outlines, fields = pyogrio.raw.read(tmp_path / "debris.geojson")
    assert (meta["crs"], meta["fields"].tolist()) == (
        "EPSG:4326",
        ["class", "tile", "event", "flight", "split"],
    )
    outlines = shapely.from_wkb(outlines)
    assert fields[0][0] == "no debris" and shapely.is_ccw(shapely.get_exterior_ring(outlines)).all()
    assert outlines[0].centroid.coords[0] == pytest.approx((-82.003, 26.442), abs=1e-3)
    shares = shapely.area(outlines) / outlines[0].area
    assert shares[fields[0] == "low density"].sum() == pytest.approx(5 / 24, abs=1e-4)
    styled = {one.get("value") for one in ElementTree.parse(tmp_path / "debris.qml").iter("category")}
    assert styled == set(fields[0])


def test_cvat_gets_the_layout_that_it_imports(tmp_path):
    write("cvat", tmp_path, MASK)
    assert {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")} == {
        "labelmap.txt",
        "ImageSets/Segmentation/default.txt",
        "JPEGImages/roof.png",
        "SegmentationClass/roof.png",
        "SegmentationObject/roof.png",
        "README.txt",
        "annotations/instances_default.json",
        "images/default/roof.png",
    }
    assert (tmp_path / "labelmap.txt").read_text().splitlines()[1:3] == [
        "background:0,0,0::",
        "low density:255,221,0::",
    ]


def test_label_studio_gets_a_config_that_fits_the_tasks_and_keeps_who_labelled(tmp_path):
    answers = {"Ana <b>": MASK, "Bo": np.zeros_like(MASK)}
    write("label-studio", tmp_path, MASK, answers, name="a roof #2 & 5%")
    config = ElementTree.parse(tmp_path / "labeling-config.xml")
    (task,) = json.loads((tmp_path / "tasks.json").read_text())
    for result in (result for annotation in task["annotations"] for result in annotation["result"]):
        control = config.find(f"*[@name='{result['from_name']}']")
        assert (control.tag.lower(), control.get("toName")) == (result["type"], result["to_name"])
        assert {label.get("value") for label in control} >= set(result["value"].get("brushlabels", []))

    back = read("label-studio", tmp_path)
    assert [(label.person, label.is_final) for label in back.labels] == [
        ("Ana <b>", False),
        ("Bo", False),
        (None, True),
    ]
    assert back.labels[0].target == ("a roof #2 & 5%",)
    assert all(map(np.array_equal, back.masks, [*answers.values(), MASK]))
