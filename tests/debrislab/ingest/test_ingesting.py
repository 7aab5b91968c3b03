import shutil

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.transform import from_origin
from rasterio.warp import transform_bounds

from consensus.errors import DebrislabError
from db.schema.vocabulary import Split, TileState
from debrislab.ingest.ingesting import ingest
from debrislab.ingest.options import IngestOptions
from debrislab.ingest.sources import recorded_sources
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_events
from imagery.files.names import safe_file_name
from imagery.ingest import Bbox
from labeling_app.wording.results import ingest_in_words
from tests.projects import add_imagery, add_team, claim, make_project, tiles_of, write_images


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "project", tiles=0)


def strip(path, west, east, shade):
    """One row of 50 m cells, from `west` to `east` metres along it, at 1 m a pixel."""
    transform = from_origin(500_000 + west, 3_000_050, 1, 1)
    shape = {"width": east - west, "height": 50, "count": 3, "dtype": "uint8"}
    with rasterio.open(path, "w", "GTiff", crs="EPSG:32617", transform=transform, **shape) as raster:
        raster.write(np.full((3, 50, east - west), shade, np.uint8))
    return path


def coverage(project):
    return [float(project.picture(tile).valid.mean()) for tile in tiles_of(project)]


def test_there_is_work_right_after_the_first_ingest(tmp_path):
    project = make_project(tmp_path, tiles=60, rounds={"tiles": 20})
    in_round = tiles_of(project, TileState.VOTING)
    assert len(in_round) == 20 and len(tiles_of(project, TileState.POOL)) == 40
    assert sum(tile.split is Split.VAL for tile in in_round) == 4


def test_ingesting_again_adds_nothing(project, tmp_path):
    images = write_images(tmp_path / "in", 3)
    strip(images / "strip.tif", 0, 100, 90)
    add_imagery(project, images)
    again = add_imagery(project, images, event="STORM")
    assert again.known_files == 4 and len(tiles_of(project)) == 5


def test_a_later_neighbour_completes_a_border_cell_also_after_the_project_moved(project, tmp_path):
    add_imagery(project, strip(project.folder / "imagery" / "west.tif", 0, 80, 90))
    assert coverage(project) == [1, 0.6]
    project.store.close()
    project = OpenProject(shutil.move(project.folder, tmp_path / "moved"))
    add_imagery(project, strip(tmp_path / "east.tif", 80, 150, 160))
    assert coverage(project) == [1, 1, 1]


def test_an_opened_tile_never_changes(project, tmp_path):
    add_imagery(project, strip(tmp_path / "west.tif", 0, 80, 90))
    claim(project, add_team(project, 1)[0], "vote", 2)
    assert add_imagery(project, strip(tmp_path / "east.tif", 80, 150, 160)).tiles["kept"] == 1
    assert coverage(project) == [1, 0.6, 1]


def test_a_tile_keeps_its_pixels_when_their_source_is_gone(project, tmp_path):
    add_imagery(project, strip(tmp_path / "west.tif", 0, 90, 90))
    (tmp_path / "west.tif").unlink()
    result = add_imagery(project, strip(tmp_path / "east.tif", 70, 150, 160), one_flight=True)
    assert coverage(project) == [1, 0.8, 1] and "west.tif has moved" in ingest_in_words(result)


def test_border_cells_are_completed_once_a_missing_neighbour_is_given_too(project, tmp_path):
    add_imagery(project, strip(tmp_path / "west.tif", 0, 80, 90))
    moved = (tmp_path / "west.tif").rename(tmp_path / "moved.tif")
    east = strip(tmp_path / "east.tif", 80, 150, 160)
    assert "together with its neighbours" in ingest_in_words(add_imagery(project, east))
    assert ingest(project, [moved, east], IngestOptions("storm")).tiles["improved"] == 1
    assert coverage(project) == [1, 1, 1]
    assert add_imagery(project, east).known_files == 1


def test_areas_of_a_file_add_up_to_the_whole(project, tmp_path):
    def add(west=None, east=None):
        bounds = west and transform_bounds(
            "EPSG:32617", "EPSG:4326", 500_000 + west, 3_000_010, 500_000 + east, 3_000_020
        )
        result = add_imagery(project, path, bbox=bounds and str(Bbox(*bounds)))
        return dict(result.tiles), result.known_files

    def areas():
        return recorded_sources(project)[0].areas

    path = strip(tmp_path / "long.tif", 0, 310, 90)
    assert add(10, 60) == ({"added": 2}, 0)
    assert add(10, 60) == add(5, 90) == ({}, 1)
    assert add(70, 160) == ({"added": 2}, 0)
    assert len(areas()) == 3
    assert add() == ({"added": 2}, 0)
    assert add() == add(210, 220) == ({}, 1)
    assert coverage(project) == [1] * 6 and areas() == ()


def test_an_area_without_tiles_says_why_and_leaves_no_event(project, tmp_path):
    path = strip(tmp_path / "a.tif", 0, 60, 90)
    for bbox, cause in (("-80.99947,27.1226,-80.99945,27.1227", "less than half"), ("10,50,11,51", "misses")):
        assert cause in ingest(project, [path], IngestOptions("storm", bbox=bbox)).problems[0]
    assert not project_events(project)


def test_a_corrected_world_file_moves_the_tiles(project, tmp_path):
    Image.new("RGB", (50, 50), "teal").save(image := tmp_path / "a.png")
    image.with_suffix(".prj").write_text(rasterio.CRS.from_epsg(32617).to_wkt())
    for west in (500_000, 600_000):
        image.with_suffix(".pgw").write_text(f"1\n0\n0\n-1\n{west + 0.5}\n3000049.5\n")
        add_imagery(project, image)
    assert [tile.cell_column for tile in tiles_of(project)] == [12_000]
    assert add_imagery(project, image).known_files == 1


def test_names_stay_text_and_choose_no_path(project, tmp_path):
    names = ["a\\..\\..\\up", "<b>&", "=1+1", "line\nbreak", "NUL", "%2e%2e%2fup", "zip:a!b"]
    for number, name in enumerate(names):
        Image.new("RGB", (20, 20), (number, 99, 99)).save(tmp_path / f"{name}.png")
    add_imagery(project, tmp_path, event="../../up")
    add_imagery(project, strip(tmp_path / "[b]x.tif", 0, 50, 90), event="../../up")
    tiles = tiles_of(project)
    assert len(tiles) == len(names) + 1
    assert all(tile.name == safe_file_name(tile.name) for tile in tiles)
    assert {file.stem for file in project.folder.rglob("*.png")} == {tile.content_hash for tile in tiles}


def test_a_bad_file_is_named_and_the_rest_go_in(project, tmp_path):
    images = write_images(tmp_path / "in", 2)
    (images / "broken.tif").write_bytes(b"II*\0 no image")
    result = ingest(project, [images, tmp_path / "absent"], IngestOptions("storm"))
    assert len(tiles_of(project)) == 2
    assert sorted("broken.tif" in problem for problem in result.problems) == [False, True]


def test_an_ingest_without_tiles_says_why_and_can_be_tried_again(project, tmp_path):
    small = strip(tmp_path / "small.tif", 0, 20, 90)
    assert "less than half" in ingest(project, [small], IngestOptions("storm")).problems[0]
    assert not project_events(project)
    assert add_imagery(project, small, tile_meters=20).tiles["added"] > 0


def test_an_event_has_one_grid(project, tmp_path):
    add_imagery(project, strip(tmp_path / "west.tif", 0, 100, 90))
    with pytest.raises(DebrislabError, match="50 m tiles"):
        add_imagery(project, strip(tmp_path / "east.tif", 100, 200, 90), tile_meters=25)


def test_different_images_of_one_name_both_go_in(project, tmp_path):
    write_images(tmp_path / "in" / "monday", 1, seed=1)
    write_images(tmp_path / "in" / "tuesday", 1, seed=2)
    add_imagery(project, tmp_path / "in")
    first, second = tiles_of(project)
    assert first.name == "t00" and second.name.startswith("t00-")


def test_a_file_cannot_be_in_train_and_test(project, tmp_path):
    images = write_images(tmp_path / "in", 1)
    add_imagery(project, images)
    assert (
        "already in event 'storm'"
        in ingest(project, [images], IngestOptions("other", as_test=True)).problems[0]
    )


def test_a_wrong_gsd_can_be_corrected_until_a_tile_is_opened(project, tmp_path):
    images = write_images(tmp_path / "in", 2)
    add_imagery(project, images, gsd=15)
    with pytest.raises(DebrislabError, match="all the files"):
        add_imagery(project, images / "t00.png", gsd=0.15)
    add_imagery(project, images, gsd=0.15)
    assert [tile.meters_per_pixel for tile in tiles_of(project, TileState.VOTING)] == [0.15, 0.15]
    claim(project, add_team(project, 1)[0], "vote")
    with pytest.raises(DebrislabError, match="before anyone opens"):
        add_imagery(project, images, gsd=0.3)
