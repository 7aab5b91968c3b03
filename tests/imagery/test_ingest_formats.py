"""Each kind of ordinary imagery gives the right pixels in the right place."""

import json
from contextlib import closing

import numpy as np
import pytest
from PIL import ExifTags, Image
from rasterio import Affine, warp
from rasterio.crs import CRS

from consensus.errors import DebrislabError
from imagery.images import read_picture
from imagery.ingest import Bbox, Grid, Source, check_fits, grid_for, open_source, open_sources
from imagery.ingest.reader import SourceReader
from tests.imagery.rasters import (
    NORTH,
    UTM,
    WEST,
    cell,
    flat,
    ground_colours,
    ingest,
    north_up,
    planes,
    texture,
    write_ground,
    write_raster,
)


def test_imagery_on_the_grid_is_cut_without_resampling(tmp_path):
    values = texture(100, 150)
    tiles = ingest(write_raster(tmp_path / "Ünï #1 (a)!.TIF", values))
    assert set(tiles) == {cell(east, south) for east in range(3) for south in range(2)}
    tile = tiles[cell(2, 1)]
    assert (tile.name, tile.meters_per_pixel, tile.split_key) == ("e13002_n66278", 1, "32616/3250/16569")
    assert np.array_equal(planes(tile), values[:, 50:, 100:])
    (tmp_path / "tile.png").write_bytes(tile.png)
    assert np.array_equal(read_picture(tmp_path / "tile.png").pixels, tile.picture.pixels)


@pytest.mark.parametrize(
    ("crs", "linear", "size"),
    [
        pytest.param("EPSG:4326", Affine.scale(5e-6, -5e-6), 104, id="degrees"),
        pytest.param("EPSG:3857", Affine.scale(0.5, -0.5), 116, id="web mercator"),
        pytest.param("EPSG:2238", Affine.scale(2, -2), 82, id="feet"),
        pytest.param("EPSG:32617", Affine.scale(0.5, -0.5), 100, id="next zone"),
        pytest.param(UTM, Affine.rotation(33) @ Affine.scale(0.5, -0.5), 100, id="rotated"),
        pytest.param(UTM, Affine.scale(0.5, 0.5), 100, id="south-up"),
    ],
)
def test_a_cell_shows_its_fifty_ground_metres(tmp_path, crs, linear, size):
    tile = ingest(write_ground(tmp_path / "a.tif", crs, linear))[cell()]
    south, east = (np.mgrid[:size, :size] + 0.5) * 50 / size
    assert tile.picture.valid.shape == (size, size)
    assert tile.picture.valid.all()
    # Half a pixel's shift would be an error of 4.
    assert np.abs(planes(tile).astype(int) - ground_colours(WEST + east, NORTH - south)).max() <= 3


def test_very_fine_imagery_is_averaged_down_to_1024_px(tmp_path):
    stripes = flat(2048, 2048, 60)
    stripes[:, :, ::2] = 200
    (tile,) = ingest(write_raster(tmp_path / "a.tif", stripes, north_up(50 / 2048))).values()
    assert tile.picture.pixels.shape == (1024, 1024, 3)
    assert (tile.picture.pixels == 130).all()


def test_flagged_no_data(tmp_path):
    values, valid = texture(50, 50), np.ones((50, 50), bool)
    valid[10:20, 5:30] = False
    values[1, 40, 40] = 7  # One band at the no-data value is only a colour.
    rgba = np.concatenate([values, [valid * np.uint8(255)]])
    for path in (
        write_raster(tmp_path / "alpha.tif", rgba, photometric="RGB", alpha="YES"),
        write_raster(tmp_path / "mask.tif", values, mask=valid),
        write_raster(tmp_path / "value.tif", np.where(valid, values, np.uint8(7)), nodata=7),
        write_raster(tmp_path / "nan.tif", np.where(valid, values, np.nan).astype("float32"), nodata=np.nan),
    ):
        picture = ingest(path)[cell()].picture
        assert np.array_equal(picture.valid, valid), path.name
        assert not picture.pixels[~valid].any()


@pytest.mark.parametrize("alpha", ["YES", "UNSPECIFIED"])
def test_near_infrared_is_not_transparency(tmp_path, alpha):
    values = texture(50, 50, bands=4)
    values[3, :20] = 0  # Water reflects no infrared.
    tile = ingest(write_raster(tmp_path / "a.tif", values, photometric="RGB", alpha=alpha))[cell()]
    assert tile.picture.valid.all()
    assert np.array_equal(planes(tile), values[:3])


def test_sixteen_bits_get_one_stretch_for_the_whole_file(tmp_path):
    ramp = np.tile(np.linspace(300, 2000, 150).astype(np.uint16), (1, 50, 1))
    tiles = ingest(write_raster(tmp_path / "a.tif", ramp))
    row = np.concatenate([tiles[cell(east)].picture.pixels[0] for east in range(3)]).astype(int)
    assert np.abs(row - np.linspace(4, 251, 150)[:, None]).max() <= 2
    assert all(tile.picture.valid.all() for tile in tiles.values())


def test_neighbouring_sixteen_bit_files_share_a_stretch(tmp_path):
    def flight(name, darkest, brightest, east):
        ramp = np.tile(np.linspace(darkest, brightest, 50).astype(np.uint16), (1, 50, 1))
        return write_raster(tmp_path / name, ramp, north_up(east=east))

    def ends(tile):
        return planes(tile)[0, 0, [0, -1]].tolist()

    water, land = flight("water.tif", 300, 600, 0), flight("land.tif", 600, 2000, 50)
    tiles = ingest(water, land, flight("other sensor.tif", 9000, 60_000, 100))
    assert [ends(tiles[cell(east)]) for east in range(3)] == [[4, 48], [48, 251], [4, 251]]
    later = ingest(flight("later.tif", 600, 1150, 150), earlier=open_sources([water, land])[0])
    assert ends(later[cell(3)]) == [48, 128]
    assert ends(ingest(land, earlier=[open_source(water)])[cell(1)]) == [4, 251], "or it would be all white"


def test_a_thin_strip_of_ground_in_a_large_file_gets_its_stretch(tmp_path):
    values = np.zeros((1, 50, 3200), np.uint16)
    values[..., 500:550] = np.linspace(1000, 3000, 50)
    assert open_source(write_raster(tmp_path / "a.tif", values)).bands.stretch == pytest.approx(
        (1000, 3000), 0.05
    )


def test_grey_and_palette(tmp_path):
    grey = texture(50, 50, bands=1)
    assert np.array_equal(planes(ingest(write_raster(tmp_path / "g.tif", grey))[cell()]), grey.repeat(3, 0))
    palette = {0: (200, 10, 10, 255), 1: (10, 10, 200, 255)}
    tile = ingest(write_raster(tmp_path / "p.tif", grey % 2, palette=palette))[cell()]
    assert np.array_equal(tile.picture.pixels, np.array([(200, 10, 10), (10, 10, 200)])[grey[0] % 2])


@pytest.mark.parametrize("white", [False, True], ids=["black", "white"])
@pytest.mark.parametrize("options", [{}, {"compress": "jpeg", "photometric": "ycbcr"}], ids=["raw", "jpeg"])
def test_a_collar_is_no_data_but_shadows_and_dark_water_are_data(tmp_path, options, white):
    y, x = np.mgrid[:400, :400]
    collar = x + 2 * y < 190
    if not options:
        collar[398:, :200] = True  # Tapered to a line, which JPEG would not leave black.
    values = flat(400, 400, 150)
    values[:, 200:260, 200:260] = 0  # A shadow.
    values[:, :, 340:] = 10  # Dark water at the edge.
    values[:, 300:310, :10] = 0  # A small shadow at the edge.
    values[:, collar] = 0
    path = write_raster(tmp_path / "a.tif", ~values if white else values, north_up(0.125), **options)
    tile = ingest(path)[cell()]
    assert not tile.picture.valid[collar].any()
    assert tile.picture.valid[~collar & (x + 2 * y > (196 if options else 0))].all()


@pytest.mark.parametrize("meters", [0.05, 0.5])
@pytest.mark.parametrize("options", [{}, {"compress": "jpeg", "photometric": "ycbcr"}], ids=["raw", "jpeg"])
def test_a_black_hole_is_no_data_in_any_window_but_shadows_and_water_are_data(tmp_path, options, meters):
    y, x = np.mgrid[: round(30 / meters), : round(80 / meters)] * meters
    off_centre = abs(x - 15.3) + abs(y - 14.7)
    values = texture(*x.shape) // 4 + 100
    values[:, off_centre < 9] = 0
    values[:, (abs(x - 50) < 3) & (abs(y - 15) < 10)] = 0  # A long shadow.
    values[:, (abs(x - 69) < 7) & (abs(y - 15) < 10)] = 4  # Dark water.
    source = open_source(write_raster(tmp_path / "a.tif", values, north_up(meters), **options))
    with closing(SourceReader(source)) as reader:
        valid = reader.read((0, 0, source.width, source.height)).valid
        tip = round(23 / meters)
        assert np.array_equal(reader.read((tip, 0, source.width, source.height)).valid, valid[:, tip:])
    assert not valid[off_centre < 9].any() and valid[off_centre > 9 + 3 * meters].all()


def test_a_hole_gives_no_tile_unless_another_file_fills_it(tmp_path):
    values = texture(100, 150)
    values[:, 10:50, 50:100] = 0
    holed = write_raster(tmp_path / "a.tif", values)
    assert cell(1) not in ingest(holed)
    under = write_raster(tmp_path / "b.tif", flat(50, 75, 99), north_up(2))
    assert (planes(ingest(holed, under)[cell(1)])[:, 10:] == 99).all()
    Image.fromarray(np.moveaxis(values.repeat(3, 1).repeat(3, 2), 0, 2)).save(tmp_path / "plain.png")
    assert (~ingest(tmp_path / "plain.png")["plain"].picture.valid).sum() == 120 * 150


def test_overexposed_ground_on_an_edge_is_data(tmp_path):
    values = texture(200, 200)
    values[:, 30:170, :60] = 255
    deep = values.astype(np.uint16) * 8
    deep[:, :20, :100] = 2040  # The stretch clips it, but it is not as white as 16 bits can be.
    for name, pixels in (("a.tif", values), ("deep.tif", deep)):
        assert ingest(write_raster(tmp_path / name, pixels, north_up(0.25)))[cell()].picture.valid.all()


def test_a_white_collar_stays_out_of_a_sixteen_bit_stretch(tmp_path):
    values = texture(200, 200).astype(np.uint16) * 8
    values[:, :60] = 65_535
    picture = ingest(write_raster(tmp_path / "a.tif", values, north_up(0.25)))[cell()].picture
    assert not picture.valid[:60].any() and picture.valid[60:].all()
    assert picture.pixels[60:].mean() == pytest.approx(128, abs=3)


def test_a_world_file_places_the_stored_pixels_whatever_exif_says(tmp_path):
    """As in QGIS and ArcGIS, which wrote the world file."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.moveaxis(texture(50, 100), 0, 2)).save(tmp_path / "a.JPG", exif=exif, subsampling=0)
    (tmp_path / "a.JGW").write_text(f"1\n0\n0\n-1\n{WEST + 0.5}\n{NORTH - 0.5}\n")
    with Image.open(tmp_path / "a.JPG") as stored:
        difference = ingest(tmp_path / "a.JPG", crs=UTM)[cell(1)].picture.pixels - np.int16(stored)[:, 50:]
    assert np.abs(difference).max() <= 2


@pytest.mark.parametrize(
    ("crs", "pixel", "turn"), [("EPSG:4326", 1e-5, 360), ("EPSG:3857", 1, 40_075_016.685578)]
)
@pytest.mark.parametrize("longitude", [-94.5, 180])
def test_longitudes_may_run_on_past_180(tmp_path, crs, pixel, turn, longitude):
    def piece(name, left, right, turns):
        (_,), (north,) = warp.transform("EPSG:4326", crs, [0], [-16.8])
        west = (longitude / 360 + turns) * turn + (left - 100) * pixel
        return write_raster(
            tmp_path / name, values[..., left:right], Affine(pixel, 0, west, 0, -pixel, north), crs
        )

    def covered(tiles):
        return {key: tile.picture.valid.sum() for key, tile in tiles.items()}

    values = flat(200, 200, 90)
    other_way = -1 if longitude > 0 else 1
    grid = grid_for(open_source(piece("whole.tif", 0, 200, 0)), 50)
    whole = ingest(tmp_path / "whole.tif")
    assert sum(tile.picture.valid.all() for tile in whole.values()) >= 6
    halves = ingest(piece("east.tif", 100, 200, other_way), piece("west.tif", 0, 100, 0), grid=grid)
    assert covered(halves) == covered(whole)
    west, east = ((longitude + degrees + 180) % 360 - 180 for degrees in (-0.0001, 0.0001))
    street = ingest(tmp_path / "whole.tif", bbox=Bbox(west, -16.8010, east, -16.8009))
    assert 1 <= len(street) <= 4 and covered(street).items() <= covered(whole).items()


@pytest.fixture
def with_world_file(tmp_path):
    Image.fromarray(np.moveaxis(texture(50, 100), 0, 2)).save(tmp_path / "a.png")
    (tmp_path / "a.pgw").write_text(f"1\r\n0\r\n0\r\n-1\r\n{WEST + 0.5}\r\n{NORTH - 0.5}\r\n")
    return tmp_path / "a.png"


def test_a_world_file_needs_a_crs_or_a_scale(with_world_file):
    with pytest.raises(DebrislabError, match=r"a\.png.*--crs.*--gsd"):
        open_source(with_world_file)
    assert not open_source(with_world_file, gsd=1).georeferenced
    for crs in (UTM, "epsg:32616", " 32616", "+proj=utm +zone=16 +datum=WGS84"):
        assert np.array_equal(planes(ingest(with_world_file, crs=crs)[cell(1)]), texture(50, 100)[..., 50:])


def test_a_prj_file_gives_the_crs(with_world_file):
    with_world_file.with_suffix(".prj").write_text(CRS.from_string(UTM).to_wkt(version="WKT1_ESRI"))
    assert set(ingest(with_world_file)) == {cell(0), cell(1)}


def test_a_wrong_crs_is_named(with_world_file, tmp_path):
    (tmp_path / "crs.wkt").write_text(CRS.from_string(UTM).to_wkt())
    for crs in ("EPSG:99999", "utm", str(tmp_path / "crs.wkt")):
        with pytest.raises(DebrislabError, match="not a map coordinate system"):
            open_source(with_world_file, crs=crs)
    with pytest.raises(DebrislabError, match="make no sense"):
        open_source(with_world_file, crs="EPSG:4326")


def test_a_files_own_crs_beats_the_option(tmp_path):
    source = open_source(write_raster(tmp_path / "a.tif", texture(50, 50)), crs="EPSG:32610", gsd=9)
    assert grid_for(source, 50) == Grid(32616, 50)
    assert source.meters_per_pixel == pytest.approx(1)


def test_a_source_survives_json(tmp_path):
    source = open_source(write_raster(tmp_path / "a.tif", texture(50, 50).astype("float32"), nodata=np.nan))
    assert (
        Source.from_record(source.path, json.loads(json.dumps(source.to_record(), allow_nan=False))) == source
    )


def test_too_coarse_and_too_far_are_refused(tmp_path):
    coarse = open_source(write_raster(tmp_path / "coarse.tif", texture(20, 20), north_up(5)))
    with pytest.raises(DebrislabError, match=r"coarse\.tif is too coarse for 50 m.*--tile-meters 80 "):
        check_fits(coarse, Grid(32616, 50))
    for epsg in (32615, 32616, 32617):
        check_fits(coarse, Grid(epsg, 80))
    for epsg in (32610, 32631, 32646):
        with pytest.raises(DebrislabError, match="another event"):
            check_fits(coarse, Grid(epsg, 80))


@pytest.mark.parametrize("meters", [0, -50, float("nan"), float("inf")])
def test_impossible_tile_sizes(meters):
    with pytest.raises(DebrislabError, match="--tile-meters"):
        Grid(32616, meters)


def test_lonlat_is_of_the_cells_centre():
    assert Grid(32616, 8000).lonlat(62, 0) == pytest.approx((-87, 0.03619), abs=1e-5)
