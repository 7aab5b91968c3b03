"""Taking only an area."""

import pytest
from PIL import Image
from rasterio import Affine

from consensus.errors import DebrislabError
from imagery.files.hashes import file_hash
from imagery.ingest import Bbox, Grid, Mosaic, open_sources, source
from imagery.ingest.bbox import WORLD
from tests.imagery.rasters import bbox_of, cell, ingest, north_up, planes, texture, write_raster


@pytest.fixture
def flight(tmp_path):
    """Three files in a row. The first two meet 20 m into the second cell."""
    values = texture(100, 600)
    for west, east in ((0, 70), (70, 400), (400, 600)):
        write_raster(tmp_path / f"{west}.tif", values[..., west:east], north_up(east=west))
    return tmp_path, values


@pytest.mark.parametrize(
    "text",
    [
        "-94.53,37.05,-94.51,37.07",
        " [-94.53, 37.05, -94.51, 37.07] ",
        "\N{MINUS SIGN}94.53 37.05 -94.51 37.07",
    ],
)
def test_an_area_is_read_as_people_paste_it(text):
    assert Bbox.parse(text) == Bbox(-94.53, 37.05, -94.51, 37.07)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("-94,53,37,05,-94,51,37,07", "not four numbers"),
        ("", "not four numbers"),
        ("nan,1,2,3", "not in degrees"),
        ("650000,3314000,650100,3314100", "not in degrees"),
        ("37.05,-94.53,37.07,-94.51", "latitude and longitude swapped"),
        ("-94.51,37.05,-94.53,37.07", "out of order"),
        ("-94.53,37.07,-94.51,37.05", "out of order"),
        ("-94.53,37.05,-94.53,37.07", "empty"),
    ],
)
def test_what_is_no_area_is_explained(text, message):
    with pytest.raises(DebrislabError, match=message):
        Bbox.parse(text)


def test_covering_holds_across_the_antimeridian():
    fiji = Bbox(179, -17, -179, -16)
    assert WORLD.covers(fiji) and fiji.covers(Bbox(-179.9, -17, -179.5, -16)) and fiji.covers(fiji)
    assert not (
        fiji.covers(WORLD) or fiji.covers(Bbox(178, -17, 179.5, -16)) or fiji.covers(Bbox(179, -18, 180, -16))
    )


def test_an_area_gives_whole_cells_and_far_files_are_not_hashed(flight, monkeypatch):
    folder, values = flight
    hashed = []
    monkeypatch.setattr(source, "content_hash", lambda file: hashed.append(file.path) or file_hash(file.path))
    tiles = ingest(folder, bbox=bbox_of(east=(55, 60), south=(10, 20)))
    assert list(tiles) == [cell(1)] and len(hashed) == 2
    assert (planes(tiles[cell(1)]) == values[:, :50, 50:100]).all()


def test_an_area_may_be_far_larger_than_the_imagery(flight):
    with Mosaic(Grid(32616, 50), open_sources([flight[0]], bbox=WORLD)[0]) as mosaic:
        assert mosaic.cells(WORLD) == mosaic.cells() and len(mosaic.cells()) == 24
        assert mosaic.cells(Bbox(100, 20, 101, 21)) == []


def test_an_area_that_misses_says_where_the_imagery_is(flight):
    for bbox in (bbox_of(east=(610, 700), south=(0, 50)), Bbox(100, 20, 101, 21)):
        sources, (problem,) = open_sources([flight[0]], bbox=bbox)
        assert not sources and "misses the imagery, which lies within -85.44" in problem
    assert len(open_sources([flight[0]], bbox=Bbox.parse(problem.split()[-2]))[0]) == 3


def test_swapped_latitude_and_longitude_are_put_right_in_the_message(flight):
    right = bbox_of(east=(10, 20), south=(10, 20))
    _, (problem,) = open_sources([flight[0]], bbox=Bbox(right.south, right.west, right.north, right.east))
    assert "latitude and longitude swapped" in problem and problem.endswith(str(right))


def test_a_map_of_the_world_is_still_too_coarse(tmp_path):
    write_raster(tmp_path / "a.tif", texture(90, 180), Affine(2, 0, -180, 0, -2, 90), "EPSG:4326")
    with pytest.raises(DebrislabError, match="too coarse"):
        ingest(tmp_path, bbox=bbox_of(east=(0, 50), south=(0, 50)))


def test_a_plain_image_has_no_area(tmp_path):
    Image.new("RGB", (20, 20)).save(tmp_path / "a.png")
    sources, (problem,) = open_sources([tmp_path], bbox=WORLD)
    assert not sources and "a.png lies on no map" in problem
