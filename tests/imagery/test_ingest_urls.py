"""Cloud-optimised GeoTIFFs on a web server."""

import logging
import os
import pickle
import socket
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from consensus.errors import DebrislabError
from db.schema.vocabulary import JobState
from debrislab import Project
from debrislab.jobs.context import Cancelled
from imagery.ingest import Mosaic, UnreadableRaster, Url, grid_for, locate, open_source, open_sources, web
from tests.imagery.range_server import serving
from tests.imagery.rasters import bbox_of, cell, ingest, north_up, texture, write_raster
from tests.projects import make_project

SIDE = 4096
COG = {"driver": "COG", "blocksize": 128, "overview_resampling": "nearest"}
SECRET = "hunter2"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Between them, the large files need every look at a whole file: collar, alpha and stretch."""
    folder = tmp_path_factory.mktemp("served")
    values = np.tile(texture(128, 128, bands=4), (1, SIDE // 128, SIDE // 128))
    values[:, :, :200] = 0
    write_raster(folder / "flight.tif", values[:3], north_up(0.5), compress="jpeg", **COG)
    write_raster(folder / "deep.tif", values[:1] * np.uint16(16), north_up(0.5), compress="none", **COG)
    values[3] = values[:3] = values[0].clip(40)
    layout = {"tiled": True, "blockxsize": 128, "blockysize": 128, "photometric": "RGB", "alpha": "YES"}
    write_raster(folder / "no overviews.tif", values, north_up(0.5), **layout)
    write_raster(folder / "small.tif", texture(300, 300), compress="none", **COG)
    return folder


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that were waited, in no time."""
    monkeypatch.setattr(web, "pause", lambda step, seconds: waited.append(seconds))
    waited = []
    return waited


@pytest.fixture
def server(folder):
    with serving(folder) as server:
        yield server


def signed(server, name):
    return locate(server.url(f"{name}?signature={SECRET}").replace("//", f"//me:{SECRET}@"))


@pytest.mark.parametrize(
    ("name", "share"), [("flight.tif", 0.1), ("deep.tif", 0.1), ("no overviews.tif", 0.15)]
)
def test_a_street_costs_a_small_share_of_the_file_and_gives_the_same_tiles(server, name, share):
    street = bbox_of(east=(60, 190), south=(1010, 1040))
    tiles = ingest(locate(server.url(name)), bbox=street)
    assert server.bytes_sent < share * (server.folder / name).stat().st_size
    local = ingest(server.folder / name, bbox=street)
    assert {key: tile.png for key, tile in tiles.items()} == {key: tile.png for key, tile in local.items()}
    assert set(tiles) == {cell(east, 20) for east in range(1 if name == "no overviews.tif" else 2, 4)}


def test_secrets_reach_the_server_and_nothing_else(server, caplog):
    caplog.set_level(logging.DEBUG, "rasterio")
    caplog.set_level(logging.INFO)
    source = open_source(signed(server, "small.tif"))
    path, headers = server.requests[-1]
    assert path.endswith(SECRET) and headers["Authorization"].startswith("Basic ")
    assert str(source.path) == server.url("small.tif")
    assert SECRET not in f"{source!r} {source.to_record()} {caplog.text}"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("no ranges", "is on a server that sends no byte ranges"),
        (404, "answered 404 Not Found"),
        (403, "answered 403 Forbidden. If it is signed"),
        (503, "answered 503 Service Unavailable. Try again later"),
        ("stall", "sent nothing for 0.2 seconds"),
        ("cut", "was cut off"),
    ],
)
@pytest.mark.parametrize("midway", [False, True], ids=["at once", "midway"])
def test_a_failing_server_is_explained(server, monkeypatch, caplog, capfd, fault, message, midway):
    url = signed(server, "small.tif")
    source = open_source(url)
    monkeypatch.setattr(web, "STALL_SECONDS", 0.2 if fault == "stall" else 60)
    server.fault = lambda start: fault if start or not midway else None
    with Mosaic(grid_for(source, 50), [source]) as mosaic:
        with pytest.raises(UnreadableRaster, match=rf"small\.tif {message}") as caught:
            mosaic.read([cell(3, 3)])
        shown = [*traceback.format_exception(caught.value), caplog.text, *capfd.readouterr()]
        assert SECRET not in "".join(shown)
        assert pickle.loads(pickle.dumps(caught.value)).path == url

        monkeypatch.undo()
        server.fault = lambda start: None
        pixels = mosaic.read([cell(3, 3)])[cell(3, 3)].pixels
    assert np.array_equal(np.moveaxis(pixels, 2, 0), texture(300, 300)[:, 150:200, 150:200])


def test_a_connection_that_is_cut_once_is_made_again(server):
    faults = iter([None, "cut", 503])
    server.fault = lambda start: next(faults, None)
    assert len(ingest(locate(server.url("small.tif")))) == 36


NOON = "Fri, 30 Sep 2022 12:00:00 GMT"


@pytest.mark.parametrize(
    ("status", "headers", "expected"),
    [
        (503, {}, [0.5, 1, 2, 4]),
        (429, {"Retry-After": "3"}, [3, 3, 3, 4]),
        (503, {"Retry-After": "Fri, 30 Sep 2022 12:01:10 GMT", "Date": NOON}, [70] * 4),
        (503, {"Retry-After": NOON}, [0.5, 1, 2, 4]),
        (429, {"Retry-After": "whenever"}, [0.5, 1, 2, 4]),
    ],
)
def test_a_busy_server_is_waited_for(server, waits, status, headers, expected):
    faults = iter([None, None, *[status] * 4])
    server.fault, server.error_headers = lambda start: next(faults, None), headers
    assert len(ingest(locate(server.url("small.tif")))) == 36
    assert waits == expected


@pytest.mark.parametrize(
    ("retry_after", "waited", "requests"), [("0", 63.5, 8 + 2), ("120", 240, 3), ("3600", 0, 1)]
)
def test_the_wait_is_bounded_and_not_repeated_for_each_file(server, waits, retry_after, waited, requests):
    server.fault, server.error_headers = lambda start: 503, {"Retry-After": retry_after}
    _, problems = open_sources([locate(server.url(f"{name}.tif")) for name in "abc"])
    assert (sum(waits), len(server.requests), len(problems)) == (waited, requests, 3)
    assert retry_after == "0" or all(
        f"left alone for {int(retry_after):,} seconds" in one for one in problems
    )


@pytest.mark.parametrize("interruption", [KeyboardInterrupt, Cancelled])
@pytest.mark.parametrize("busy_from", ["Reading files", "Cutting tiles"])
def test_a_wait_is_shown_and_can_be_cancelled(server, monkeypatch, tmp_path, interruption, busy_from):
    """While tiles are cut, it is another thread that waits."""
    monkeypatch.undo()
    server.error_headers, shown = {"Retry-After": "200"}, []

    def progress(step, done, total):
        if step == busy_from:
            server.fault = lambda start: 503
        if step.startswith("Waiting"):
            shown.append((step, total, threading.current_thread()))
            raise interruption

    began = time.monotonic()
    project = Project(make_project(tmp_path / "project", tiles=0).folder)
    with pytest.raises((KeyboardInterrupt, DebrislabError)) as caught:
        project.ingest(server.url("flight.tif"), event="storm", progress=progress)
    assert caught.value.job.state is JobState.CANCELLED and time.monotonic() - began < 100
    assert shown == [(f"Waiting for 127.0.0.1:{server.server_port}", 200, threading.current_thread())]


def test_what_is_no_whole_tiff_is_named(folder, tmp_path):
    (tmp_path / "page.tif").write_text("<html>Sign in</html>")
    (tmp_path / "cut.tif").write_bytes((folder / "flight.tif").read_bytes()[:-5000])
    (tmp_path / "stub.tif").write_bytes(b"II*\0\xff\xff\0\0")
    with serving(tmp_path) as server, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        urls = [signed(server, name) for name in ("page.tif", "cut.tif", "stub.tif")]
        sources, problems = open_sources([*urls, locate(f"http://127.0.0.1:{deaf.getsockname()[1]}/a.tif")])
    expected = [
        "page.tif is not a TIFF",
        "cut.tif is truncated",
        "stub.tif is truncated",
        "a.tif cannot be reached",
    ]
    assert len(problems) == 4 and all(words in " ".join(problems) for words in expected), problems
    assert not sources and server.bytes_sent < 200_000


def test_a_file_that_is_replaced_on_the_server_is_noticed(tmp_path):
    path = write_raster(tmp_path / "a.tif", texture(300, 300), **COG)
    with serving(tmp_path) as server:
        source = open_source(locate(server.url("a.tif")))
        with Mosaic(grid_for(source, 50), [source]) as mosaic:
            mosaic.read([cell()])
            os.utime(path, (1, 1))
            for _ in ("while it is open", "when it is opened again"):
                with pytest.raises(UnreadableRaster, match="changed while"):
                    mosaic.read([cell(5, 5)])
        assert open_source(source.path).sha256 != source.sha256


def test_a_mosaic_of_urls_can_be_pickled_and_passed_between_threads(server):
    source = open_source(signed(server, "small.tif"))
    with pickle.loads(pickle.dumps(Mosaic(grid_for(source, 50), [source]))) as mosaic:
        with ThreadPoolExecutor(1) as other_thread:
            assert other_thread.submit(mosaic.read, [cell()]).result()
        assert mosaic.read([cell(5, 5)])


def test_a_url_from_the_records_is_never_fetched(server):
    with pytest.raises(UnreadableRaster, match="only where it is given on the command line"):
        open_source(Url(server.url("small.tif")))
    assert not server.requests


@pytest.mark.parametrize(
    "text",
    [
        "ftp://me:hunter2@127.0.0.1/a.tif",
        "/vsicurl/http://127.0.0.1/a.tif?signature=hunter2",
        "http:/127.0.0.1/a.tif?signature=hunter2",
        "127.0.0.1/a.tif?signature=hunter2",
        "me:hunter2@127.0.0.1/a.tif",
        "http://me:hunter2/x@127.0.0.1/a.tif",
        "http://me:hunter2@[::1/a.tif",
    ],
)
def test_a_malformed_address_is_refused_without_being_shown(text):
    with pytest.raises(DebrislabError) as caught:
        locate(text)
    assert SECRET not in str(caught.value)
