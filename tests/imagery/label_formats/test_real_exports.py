"""Files that CVAT, Label Studio and LabelMe saved. They show other things, so their classes are mapped."""

import json

import numpy as np
import pytest
import shapely
from PIL import Image

from tests.imagery.label_formats.reading import read
from tests.real_data import real_data


def test_cvat():
    folder = real_data("exports/cvat-mask")
    found = read("cvat", folder, (1080, 1920), {"Tool": "high"})
    names = (folder / "ImageSets/Segmentation/default.txt").read_text().split()
    assert not found.problems and sorted(label.target[0] for label in found.labels) == sorted(names)
    for label, mask in zip(found.labels, found.masks, strict=True):
        red = np.asarray(Image.open(folder / f"SegmentationClass/{label.target[0]}.png").getchannel("R"))
        assert red.any() and np.array_equal(mask, red // 125)


def test_label_studio_brush():
    found = read(
        "label-studio", real_data("exports/label-studio/brush.json"), (2802, 2242), {"planet": "low"}
    )
    assert found.labels[0].target == ("nick-owuor-astro-nic-visuals-wDifg5xc9Z4-unsplash",)
    # As label-studio-sdk 2.1 decodes it, where alpha is 128 or more.
    painted = np.argwhere(found.mask == 1)
    assert (len(painted), *painted.min(axis=0), *painted.max(axis=0)) == (253_348, 44, 48, 768, 2140)


def test_label_studio_polygons():
    path = real_data("exports/label-studio/polygons.json")
    assert "Airplane" in read("label-studio", path, (426, 640)).problem
    found = read("label-studio", path, (426, 640), {"airplane": "high"})
    assert found.labels[0].target[-1] == "e97d4735-000000000025"
    assert found.labels[0].person == "Label Studio user 1"
    points = np.array(json.loads(path.read_text())[0]["annotations"][0]["result"][0]["value"]["points"])
    rows, columns = np.indices((426, 640)) + 0.5
    inside = shapely.contains_xy(shapely.Polygon(points * (6.4, 4.26)), columns, rows)
    assert np.array_equal(found.mask == 2, inside)


@pytest.mark.parametrize("name", ["2011_000003", "2011_000006"])
def test_labelme(name):
    path = real_data(f"exports/labelme/{name}.json")
    shape = Image.open(path.with_suffix(".jpg")).size[::-1]
    found = read(
        "labelme", path, shape, {"person": "high", "bottle": "low", "sofa": "low", "chair": "ignore"}
    )
    expected, (rows, columns) = np.zeros(shape, np.uint8), np.indices(shape) + 0.5
    for drawn in json.loads(path.read_text())["shapes"]:
        if value := {"person": 2, "bottle": 1, "sofa": 1, "__ignore__": 255}.get(drawn["label"]):
            expected[shapely.contains_xy(shapely.Polygon(drawn["points"]), columns, rows)] = value
    assert set(np.unique(expected)) == {0, 1, 2, 255} and np.array_equal(found.mask, expected)
