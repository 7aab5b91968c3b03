"""STAC, text files of URLs and mosaic VRTs."""

import datetime
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import rasterio.shutil

from imagery.ingest import Bbox, locate, open_sources, web
from imagery.ingest.lists import documents, gather
from imagery.ingest.locations import Listing
from imagery.progress import silent
from tests.imagery.range_server import serving
from tests.imagery.rasters import bbox_of, cell, flat, ingest, north_up, planes, texture, write_raster
from tests.imagery.stac import asset, item, links, save, write_maxar
from tests.programs import find_program

BEFORE, AFTER = datetime.date(2022, 3, 1), datetime.date(2022, 9, 30)
RGB = ("red", "green", "blue")


@pytest.fixture(scope="module")
def maxar(tmp_path_factory):
    acquisitions = [("pre", BEFORE, 60, [0]), ("post", AFTER, 200, [0, 5000]), ("far", AFTER, 99, [9000])]
    return write_maxar(tmp_path_factory.mktemp("maxar"), acquisitions)


@pytest.fixture
def server(maxar):
    with serving(maxar.parent) as server:
        yield server


def gathered(given, bbox=None):
    found = gather([Listing(given) if isinstance(given, Path) else locate(given)], bbox, 150, silent)
    return found.images, "\n".join(found.problems)


def fetched(server):
    return {path.lstrip("/") for path, _ in server.requests}


@pytest.mark.parametrize("remote", [False, True])
def test_a_catalog_gives_its_visual_assets_with_their_dates(maxar, server, remote):
    sources, problems = open_sources([locate(server.url(maxar.name)) if remote else Listing(maxar)])
    assert not problems and {source.dated_by for source in sources} == {"catalogue"}
    assert sorted((source.path.name, source.date) for source in sources) == [
        ("far-visual.tif", AFTER),
        *[("post-visual.tif", AFTER)] * 2,
        ("pre-visual.tif", BEFORE),
    ]


def test_nothing_away_from_the_area_is_fetched(server):
    url = locate(server.url("collection.json"))
    sources, problems = open_sources([url], bbox=bbox_of(east=(5010, 5020), south=(10, 20)))
    assert ([str(source.path) for source in sources], problems) == (
        [server.url("16/5000/post-visual.tif")],
        [],
    )
    assert {path for path in fetched(server) if path.startswith("16")} == {
        "16/0/post.json",
        "16/5000/post.json",
        "16/5000/post-visual.tif",
    }
    near = bbox_of(east=(10, 20), south=(10, 20))
    _, (problem,) = open_sources([url], bbox=Bbox(near.south, near.west, near.north, near.east))
    assert "latitude and longitude swapped" in problem


def test_a_busy_server_is_waited_for_and_a_lost_item_leaves_the_others(tmp_path, monkeypatch):
    monkeypatch.setattr(web, "pause", lambda step, seconds: None)
    write_maxar(tmp_path, [("post", AFTER, 200, [0, 100])])
    (tmp_path / "16/0/post.json").unlink()
    with serving(tmp_path) as server:
        faults = iter([429, None, "cut"])
        server.fault = lambda start: next(faults, None)
        images, problem = gathered(server.url("collection.json?token=hunter2").replace("//", "//me:hunter2@"))
    assert (
        len(images) == 1
        and problem == f"{server.url('16/0/post.json')} answered 404 Not Found. Check the address."
    )


def test_a_stac_server_is_asked_for_the_area_and_followed_through_its_pages(tmp_path):
    def page(name, following):
        features = [item({"image": asset(f"{name}.tif")})] if name else []
        return {"type": "FeatureCollection", "features": features, "links": links("next", following)}

    save(tmp_path / "storm", {"type": "Collection", "links": links("items", "items")})
    for name, record in {"items": page("a", "two"), "two": page("b", "end"), "end": page("", "more")}.items():
        save(tmp_path / name, record)
    with serving(tmp_path) as server:
        images, problems = gathered(server.url("storm"), bbox_of(east=(10, 20), south=(10, 20)))
    assert ([image.location.name for image in images], problems) == (["a.tif", "b.tif"], "")
    assert server.requests[1][0].startswith("/items?bbox=-85.44") and len(server.requests) == 4


def test_an_image_whose_address_has_no_suffix_is_still_an_image(maxar, server):
    shutil.copy(maxar.parent / "16/0/pre-visual.tif", maxar.parent / "download")
    assert len(ingest(locate(server.url("download?id=1")))) == 4


@pytest.mark.parametrize(
    ("assets", "expected"),
    [
        ({"t": asset("t.tif", "thumbnail"), "image": asset("a.tif", "data", bands=(*RGB, "nir"))}, (1, 2, 3)),
        ({"pan": asset("p.tif", bands=["pan"]), "ms": asset("a.tif", bands=("nir", *RGB[::-1]))}, (4, 3, 2)),
        ({"B1": asset("b.tif", bands=["red"]), "visual": asset("a.tif", "overview", bands=RGB[::-1])}, None),
        ({"jp2": asset("b.jp2", "visual", kind="image/jp2"), "ortho": asset("a.tif", "visual")}, None),
        ({"cloud-mask": asset("m.tif"), "data": {"href": "a.tif"}, "notes": {"href": "a.xml"}}, None),
        (
            {"visual": asset("s3://b/a.tif") | {"alternate": {"web": {"href": "http://127.0.0.1/a.tif"}}}},
            None,
        ),
        ({"visual": asset("s3://bucket/a.tif")}, "s3:// addresses are not read"),
        ({name: asset(f"{name}.tif") for name in RGB}, "a file for each band"),
        ({"thumbnail": asset("t.png", kind="image/png")}, "no image among its assets"),
    ],
)
def test_the_picture_is_chosen_among_the_assets(tmp_path, assets, expected):
    (tmp_path / "a.tif").touch()
    images, problems = gathered(save(tmp_path / "item.json", item(assets)))
    if isinstance(expected, str):
        assert not images and expected in problems
    else:
        assert [(image.location.name, image.bands) for image in images] == [("a.tif", expected)]


def test_an_item_orders_the_bands_and_dates_a_file_that_is_also_given_itself(tmp_path):
    path = write_raster(tmp_path / "20200101 a.tif", values := texture(50, 50))
    record = item({"ms": asset("20200101%20a.tif", bands=RGB[::-1])})
    record["properties"] = {"datetime": None, "start_datetime": "2022-09-30T00:00:00Z"}
    listing = Listing(save(tmp_path / "item.json", record))
    assert [source.date for source in open_sources([path, listing])[0]] == [AFTER]
    assert np.array_equal(planes(ingest(listing)[cell()]), values[::-1])
    assert np.array_equal(planes(ingest(listing, bands=(1, 2, 3))[cell()]), values)


def test_an_item_saved_without_its_files_finds_them_on_its_server(maxar, server, tmp_path):
    record = json.loads((maxar.parent / "16/0/pre.json").read_text())
    saved = save(tmp_path / "pre.json", record | {"links": links("self", server.url("16/0/pre.json"))})
    assert len(ingest(Listing(saved))) == 4


def test_a_record_on_a_server_names_no_local_file(maxar, tmp_path):
    local = maxar.parent / "16/0/pre-visual.tif"
    hrefs = (str(local), local.as_uri(), f"/vsizip/{local}", "http://[")
    save(tmp_path / "a.json", {"features": [item({"visual": asset(href)}) for href in hrefs]})
    (tmp_path / "a.txt").write_text("\n".join(hrefs))
    with serving(tmp_path) as server:
        sources, problems = open_sources([locate(server.url(name)) for name in ("a.json", "a.txt")])
    assert not sources and len(problems) == 6


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.json", '{"stac_version": "1.0.0", "links": [{"href": "?hunter2', "is no sound STAC"),
        ("a.json", '{"stac_version": "1.0.0", "assets": ["?hunter2"]}', r"no sound STAC (assets"),
        ("a.json", '{"features": [' * 5000, "is no sound STAC"),
        ("a.json", '{"stac_version": "1.0.0", "type": "Catalog"}', "lists no items"),
        ("a.geojson", '{"type": "FeatureCollection", "features": [{"type": "Feature"}]}', "but not STAC"),
        ("a.txt", "", "lists no imagery"),
        ("a.txt", "<!DOCTYPE html>", "is a web page"),
        ("a.txt", "\n\nexample.invalid/a.tif?token=hunter2", "a.txt, line 3: A URL is malformed"),
        ("a.txt", "http://127.0.0.1/" * 5000, "Put one URL on each line"),
        ("a.txt", "http://127.0.0.1/flight.tar", "is an archive. Download it"),
        ("a.txt", "gone.tif", "gone.tif does not exist"),
        ("a.vrt", "<VRTDataset>", "is no sound VRT"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_list_is_explained(tmp_path, name, content, words):
    (tmp_path / name).write_text(content)
    images, problems = gathered(tmp_path / name)
    assert not images and words in problems and "hunter2" not in problems


def test_a_list_that_leads_too_far_gives_nothing(maxar, tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "MAX_LISTED", 3)
    (tmp_path / "a.txt").write_text("\n".join(f"http://127.0.0.1/{number}.tif" for number in range(4)))
    for path in (maxar, tmp_path / "a.txt"):
        images, problems = gathered(path)
        assert not images and "leads to over 3 files" in problems
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 10)
    assert "the limit for a list" in gathered(maxar)[1]


A, B = "http://127.0.0.1/day 1/a.tif", "http://127.0.0.1/b.TIFF?sig=x%2Fy&id=2"
SAVED = {
    "notepad.txt": f"{A}\r\n{B}\r\n".encode("utf-8-sig"),
    "powershell.txt": f"{A}  \r\n\r\n  {B}".encode("utf-16"),
    "old mac.txt": f"{A}\r{B}\r{A}\r".encode(),
    "notes.txt": f"Peñuelas, from http://127.0.0.1/\n# {A}x.tif\n1. {A}.\n- <{B}> good".encode("cp1252"),
    "pasted.txt": f"\u200b{A}\xa0 {B.replace('&', '&amp;')}\u200e".encode(),
    "script.txt": f"wget '{A}'\ncurl -O \"{B}\"".encode(),
    "excel.csv": f"name;url;date\na.tif;{A};30/09/2022\nb.tif;{B};\n;;\n".encode(),
    "quoted.csv": f'"url","size"\n"{A}",1\n"{B}",2\n'.encode(),
    "tabs.tsv": f"{A}\t1\n{B}\t2\n".encode(),
    "portal.txt": "\n".join(
        [A, f"{A}.aux.xml", B, *(f"http://127.0.0.1/{x}" for x in ("tileindex.zip", "a.vrt", "stac/a.json"))]
    ).encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_list_of_urls_is_read_as_people_save_it(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    images, problems = gathered(tmp_path / name)
    assert ([image.location.secret for image in images], problems) == ([A, B], "")


def test_a_list_may_hold_items_or_local_files(maxar, server, tmp_path):
    (tmp_path / "items.txt").write_text(server.url("16/0/pre.json"))
    assert [image.date for image in gathered(tmp_path / "items.txt")[0]] == [BEFORE]
    (maxar.parent / "files.txt").write_text('"16\\0\\pre-visual.tif"')
    assert len(ingest(Listing(maxar.parent / "files.txt"))) == 4


@pytest.fixture
def pair(tmp_path):
    values = texture(50, 100)
    values[:, :10, :10] = 7
    write_raster(tmp_path / "west.tif", values)
    write_raster(tmp_path / "east.tif", flat(150, 150, 99), north_up(1 / 3, east=100))
    return tmp_path


def built(folder, *options, files=("west.tif", "east.tif")):
    subprocess.run(
        [find_program("gdalbuildvrt", "gdal-bin"), "-q", *options, "mosaic.vrt", *files],
        cwd=folder,
        check=True,
    )
    return Listing(folder / "mosaic.vrt")


def pngs(tiles):
    return {key: tile.png for key, tile in tiles.items()}


@pytest.mark.parametrize("options", ["", "-addalpha", "-resolution lowest", "-tr 7 7 -tap -r cubic"])
def test_a_mosaic_gives_the_tiles_of_its_files(pair, options):
    assert pngs(ingest(built(pair, *options.split()))) == pngs(ingest(pair))


def test_a_mosaic_may_give_its_files_a_crs_a_band_order_and_a_no_data_value(pair):
    values = texture(50, 50)
    values[:, :10] = 7
    write_raster(pair / "bare.tif", values, crs=None)
    options = "-a_srs EPSG:32616 -b 3 -b 2 -b 1 -srcnodata 7".split()  # noqa: SIM905
    mosaic = built(pair, *options, files=["bare.tif"])
    mosaic.path.write_text(mosaic.path.read_text().replace("ColorInterp", "Description"))
    tile = ingest(mosaic)[cell()]
    assert np.array_equal(planes(tile)[:, 10:], values[::-1, 10:]) and not tile.picture.valid[:10].any()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("<VRTDataset ", '<VRTDataset subClass="VRTWarpedDataset" ', "warps or computes"),
        ("<VRTRasterBand ", '<VRTRasterBand subClass="VRTDerivedRasterBand" ', "warps or computes"),
        ("<SourceBand>", "<ScaleRatio>2</ScaleRatio><SourceBand>", "changes its files' values"),
        (">west.tif", ">/vsicurl/SERVER", "names a URL"),
        (">west.tif", ">SERVER", "names a URL"),
        (">west.tif", ">mosaic.vrt", "another VRT"),
        (">west.tif", ">gone.tif", "gone.tif does not exist"),
        ("6.5000000000000000e+05", "650020", "puts it elsewhere"),
        ('rasterYSize="50"', 'rasterYSize="30"', "crops its files"),
        ('<SrcRect xOff="0"', '<SrcRect xOff="20"', "crops its files"),
        ('<SrcRect xOff="0" yOff="0" xSize="100"', '<SrcRect xOff="0" yOff="0" xSize="0"', "no sound VRT"),
    ],
)
def test_a_vrt_that_does_more_than_join_files_is_refused(server, tmp_path, old, new, words):
    rasterio.shutil.copy(
        write_raster(tmp_path / "west.tif", texture(50, 100)), vrt := tmp_path / "mosaic.vrt", driver="VRT"
    )
    assert len(ingest(Listing(vrt))) == 2 and old in vrt.read_text()
    vrt.write_text(vrt.read_text().replace(old, new.replace("SERVER", server.url("16/0/pre-visual.tif"))))
    sources, (problem,) = open_sources([Listing(vrt)])
    assert not sources and words in problem and not server.requests


def test_a_stack_of_bands_is_no_mosaic(pair):
    for name in RGB:
        write_raster(pair / f"{name}.tif", texture(50, 50, bands=1))
    assert (
        "all its bands from each file"
        in gathered(built(pair, "-separate", files=[f"{x}.tif" for x in RGB]).path)[1]
    )


def test_a_path_that_was_not_typed_is_never_read_as_a_list(maxar):
    sources, problems = open_sources([maxar])
    assert not sources and "holds no imagery" in problems[0]
