"""Huge files, and tiny ones that declare a huge size."""

import io
import json
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.windows import Window

from tests.imagery.rasters import UTM, bbox_of, cell, ingest, north_up, planes, texture

UNDER_A_CAP = """
import json, resource, sys
from pathlib import Path
import psutil
from consensus.errors import DebrislabError
from imagery.images import read_picture
from imagery.ingest import open_source

process = psutil.Process()
resource.setrlimit(resource.RLIMIT_AS, (process.memory_info().vms + 300 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(sum(process.cpu_times()[:2])) + 8,) * 2)

def refusal(read, path):
    try:
        read(path)
    except DebrislabError as error:
        return str(error)

paths, readers = Path(sys.argv[1]).iterdir(), (open_source, read_picture)
print(json.dumps({path.name: [refusal(read, path) for read in readers] for path in paths}))
"""


def saved(kind, **options):
    Image.new("RGB", (16, 16), "teal").save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def png(side, interlaced=False):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, interlaced)
    return (small := saved("PNG"))[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]


def jpeg(side, progressive=False):
    small = saved("JPEG", progressive=progressive)
    at = small.index(b"\xff\xc2" if progressive else b"\xff\xc0") + 5
    return small[:at] + struct.pack(">HH", side, side) + small[at + 4 :]


def webp(side):
    small = saved("WEBP", lossless=True)
    return small[:21] + struct.pack("<I", (side - 1) << 14 | (side - 1)) + small[25:]


def tiff(side, tile, bits=8, offset=8):
    """One deflated band, whose index names a single tile."""
    tags = {256: side, 257: side, 258: bits, 259: 8, 262: 1, 322: tile, 323: tile, 324: offset, 325: offset}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)


FILES = {
    "over.png": (png(900_000), "over the limit"),
    "short.png": (png(90_000), "truncated"),
    "warned.png": (png(10_000), "truncated"),
    "interlaced.png": (png(90_000, interlaced=True), "truncated"),
    "baseline.jpg": (jpeg(65_000), "cannot hold"),
    "progressive.jpg": (jpeg(65_000, progressive=True), "cannot hold"),
    "whole.webp": (webp(16_000), "blocks too large"),
    "over.tif": (tiff(800_000, 4096), "over the limit"),
    "block.tif": (tiff(32_768, 32_768), "blocks too large"),
    "deep block.tif": (tiff(8192, 8192, bits=64), "blocks too large"),
    "crumbs.tif": (tiff(90_000, 16), "more than 10,000,000 blocks"),
    "index.tif": (tiff(700_000, 256), "cannot index"),
    "strips.png": (png(300_000), "strips of over"),
    "short.tif": (tiff(90_000, 1024), "truncated"),
    "empty.tif": (tiff(8192, 8192, offset=0), "holds no pixels"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_each_is_refused_quickly_and_in_little_memory(tmp_path):
    for name, (content, _) in FILES.items():
        (tmp_path / name).write_bytes(content)
    ran = subprocess.run([sys.executable, "-c", UNDER_A_CAP, tmp_path], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
    refusals = json.loads(ran.stdout)
    for name, (_, cause) in FILES.items():
        as_source, as_tile = refusals[name]
        assert name in as_source and cause in as_source
        assert name in as_tile


def test_a_county_mosaic_is_ordinary(tmp_path):
    """It has 15 gigapixels, of which only the last are written."""
    layout = {"width": 250_000, "height": 60_000, "count": 3, "dtype": "uint8", "nodata": 0}
    options = {"tiled": True, "blockxsize": 512, "blockysize": 512, "sparse_ok": True, "bigtiff": "yes"}
    path = tmp_path / "county.tif"
    with rasterio.open(path, "w", crs=UTM, transform=north_up(0.25), **layout, **options) as dataset:
        dataset.write(texture(200, 200), window=Window(249_800, 59_800, 200, 200))
    tiles = ingest(path, bbox=bbox_of(east=(62_460, 62_490), south=(14_960, 14_990)))
    assert np.array_equal(planes(tiles[cell(1249, 299)]), texture(200, 200))
