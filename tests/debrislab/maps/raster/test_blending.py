import random

import numpy as np
import pytest
from rasterio import Affine, warp
from rasterio.transform import rowcol, xy
from scipy import ndimage

from consensus.classes import NO_DATA
from debrislab.maps.raster.planning import coverage_of, plan_blocks
from imagery.images import Picture
from imagery.ingest import Bbox, open_source
from tests.debrislab.maps.raster.making import Counting, by_colour, by_whim, coverage, make_raster, same
from tests.debrislab.maps.raster.seams import seam_ratios
from tests.imagery.rasters import (
    NORTH,
    UTM,
    WEST,
    ground_colours,
    north_up,
    texture,
    write_ground,
    write_raster,
)


@pytest.fixture
def ragged(tmp_path):
    """A file with a hole, whose edges lie within windows."""
    mask = np.ones((75, 90), bool)
    mask[20:55, 30:62] = False
    return write_raster(tmp_path / "ragged.tif", texture(75, 90), north_up(east=3, south=5), mask=mask)


def one_class(value, side):
    return np.full((3, side, side), 60, np.uint8) + np.uint8(100) * (np.arange(3) == value)[:, None, None]


def cut_out(classes, transform, east, south, shape):
    row, column = rowcol(transform, WEST + east + 0.01, NORTH - south - 0.01)
    return classes[row : row + shape[0], column : column + shape[1]]


def test_blocks_give_what_blending_the_whole_area_at_once_gives(ragged, tmp_path):
    made, counted = coverage(ragged, block_windows=2), Counting(by_whim)
    classes, transform = make_raster(made, tmp_path / "map", counted)

    left, top = 28 + (WEST + 3) % 14, 28 + (5 - NORTH) % 14
    inside = np.s_[top : top + 75, left : left + 90]
    pixels, valid, sums = (
        np.zeros((170, 170, 3), np.uint8),
        np.zeros((170, 170), bool),
        np.zeros((3, 170, 170)),
    )
    valid[inside] = True
    valid[inside][20:55, 30:62] = False
    pixels[inside] = np.moveaxis(texture(75, 90), 0, 2) * valid[inside][..., None]
    line = np.r_[0.25, 0.75, np.ones(12), 0.75, 0.25]
    places = [np.s_[y : y + 16, x : x + 16] for y in range(0, 154, 14) for x in range(0, 154, 14)]
    places = [place for place in places if valid[place].any()]
    for place in places:
        (answer,) = by_whim([Picture(pixels[place], valid[place])])
        sums[:, *place] += np.log(answer) * np.outer(line, line)
    second, first = np.sort(sums, 0)[1:]
    clear = (~valid | (first - second > 1e-3))[inside]

    assert (transform, classes.shape) == (north_up(east=3, south=5), (75, 90))
    assert clear.mean() > 0.99
    assert np.array_equal(classes[clear], np.where(valid, sums.argmax(0), NO_DATA)[inside][clear])
    assert counted.windows == len(places)


@pytest.mark.parametrize("block_windows", [1, 3])
def test_neither_the_size_of_blocks_nor_their_order_matters(ragged, tmp_path, block_windows):
    def shuffled(blocks):
        return random.Random(0).sample(blocks, len(blocks))

    small = make_raster(coverage(ragged, block_windows=block_windows), tmp_path / "small", choose=shuffled)
    assert same(small, make_raster(coverage(ragged), tmp_path / "large"))
    assert not list((tmp_path / "small").rglob("*.npz"))


def test_overlap_removes_the_seams_that_a_model_leaves(tmp_path):
    smooth = ndimage.gaussian_filter(texture(400, 400).astype(float), (0, 4, 4))
    path = write_raster(tmp_path / "a.tif", (145 + 8 * (smooth - 145)).clip(20, 255).astype(np.uint8))
    ratios = {}
    for overlap in (8, 0):
        made = coverage(path, tile_meters=64, overlap=overlap)
        ratios[overlap] = seam_ratios(*make_raster(made, tmp_path / f"map{overlap}"), made.layout)
    assert ratios[0]["edges"] > 8
    assert ratios[8]["edges"] < 1.6
    assert ratios[8]["halfway"] < ratios[0]["edges"] / 3


@pytest.mark.parametrize(
    ("crs", "linear"),
    [
        ("EPSG:4326", Affine.scale(5e-6, -5e-6)),
        ("EPSG:3857", Affine.scale(0.5, -0.5)),
        ("EPSG:2238", Affine.rotation(25) @ Affine.scale(1.5, -1.5)),
    ],
)
def test_the_map_lies_on_the_imagery(tmp_path, crs, linear):
    made = coverage(write_ground(tmp_path / "a.tif", crs, linear), tile_meters=30)
    classes, transform = make_raster(made, tmp_path / "map", by_colour)
    rows, columns = np.nonzero(classes != NO_DATA)

    def agreement(east, north):
        x, y = xy(transform, rows + north, columns + east)
        return (ground_colours(x, y).argmax(0) == classes[rows, columns]).mean()

    assert agreement(0, 0) > 0.99
    assert agreement(0, 0) > max(agreement(*shift) for shift in [(0.3, 0), (-0.3, 0), (0, 0.3), (0, -0.3)])


def test_shared_ground_comes_from_the_finest_file_then_the_newest(tmp_path):
    def flight(name, value, meters, east, year):
        values, tags = one_class(value, int(40 / meters)), {"ACQUISITION_DATE": f"{year}-01-01"}
        return write_raster(tmp_path / name, values.astype(np.uint8), north_up(meters, east), tags=tags)

    files = flight("old.tif", 0, 0.5, 0, 2020), flight("new.tif", 1, 0.5, 20, 2021)
    made = coverage(*files, flight("coarse.tif", 2, 1, 40, 2022))
    classes, transform = make_raster(made, tmp_path / "map", by_colour)
    assert transform == north_up(0.5)
    assert np.array_equal(classes, np.tile(np.repeat([0, 1, 1, 2], 40), (80, 1)))


def test_the_resolution_is_the_finest_files_up_to_what_the_model_can_use(tmp_path):
    def window(meters):
        path = write_raster(tmp_path / "a.tif", texture(20, 20), north_up(meters))
        return coverage(path, tile_meters=50).layout.window

    assert [window(meters) for meters in (3, 0.5, 0.25, 0.03)] == [24, 104, 200, 256]


def test_a_bbox_gives_that_part_of_the_whole_map_for_less_work(tmp_path):
    path = write_raster(tmp_path / "a.tif", texture(200, 200))
    (west, east), (south, north) = warp.transform(
        UTM, "EPSG:4326", [WEST + 70, WEST + 120], [NORTH - 110, NORTH - 70]
    )
    counted = Counting(by_whim)
    part, transform = make_raster(
        coverage(path, bbox=Bbox(west, south, east, north), block_windows=2), tmp_path / "part", counted
    )
    whole = make_raster(coverage(path), tmp_path / "whole")
    mapped = part != NO_DATA
    same_ground = cut_out(*whole, transform.c - WEST, NORTH - transform.f, part.shape)
    assert mapped.sum() == pytest.approx(50 * 40, rel=0.02)
    assert np.array_equal(part[mapped], same_ground[mapped])
    assert counted.windows <= 5 * 5


def test_a_bbox_of_the_whole_world_changes_nothing(ragged, tmp_path):
    world = make_raster(coverage(ragged, bbox=Bbox(-180, -90, 180, 90)), tmp_path / "world")
    assert same(world, make_raster(coverage(ragged), tmp_path / "plain"))


def test_the_ground_between_distant_files_has_no_blocks(tmp_path):
    near = write_raster(tmp_path / "near.tif", texture(20, 20))
    far = write_raster(tmp_path / "far.tif", texture(20, 20, 1), north_up(east=100_000, south=100_000))
    assert len(plan_blocks(coverage(near, far))) <= 8


def test_files_that_cannot_be_mapped_are_named_and_decide_nothing(tmp_path):
    good = [write_raster(tmp_path / f"{name}.tif", texture(20, 20)) for name in "ab"]
    stray = write_raster(tmp_path / "stray.tif", texture(20, 20), north_up(0.1), "EPSG:32633")
    coarse = write_raster(tmp_path / "coarse.tif", texture(20, 20), north_up(30))
    plain = write_raster(tmp_path / "plain.png", texture(20, 20), Affine.identity(), None, driver="PNG")
    problems = []
    made = coverage_of(
        list(map(open_source, [stray, coarse, plain, *good])), 48, problems, most_tile_pixels=256
    )
    assert ([source.path for source in made.sources], made.layout.window) == (good, 48)
    expected = ("plain.png is a plain image", "stray.tif lies at", "coarse.tif is too coarse")
    assert all(words in problem for words, problem in zip(expected, problems, strict=True))
