"""Imagery in zip and tar archives."""

import gzip
import os
import pickle
import random
import signal
import stat
import struct
import sys
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import rasterio.shutil
from PIL import ExifTags, Image
from rasterio.crs import CRS

from imagery.ingest import Mosaic, UnreadableRaster, find_imagery, grid_for, open_source, open_sources
from imagery.ingest.archives import inflating, listing
from imagery.ingest.byte_files import Stream
from imagery.ingest.reader import SourceReader
from imagery.ingest.waiting import slow_reads_shown
from tests.imagery.archives import KINDS, files_of, pack, tar_link
from tests.imagery.rasters import NORTH, UTM, WEST, cell, flat, ingest, texture, write_raster

WORLD_FILE = f"1\n0\n0\n-1\n{WEST + 0.5}\n{NORTH - 0.5}\n"


@pytest.fixture(scope="module")
def delivery(tmp_path_factory):
    """Each format, and each way of saying where an image lies and which of it is data."""
    folder = tmp_path_factory.mktemp("delivery")
    (day := folder / "día 1").mkdir()
    values = texture(300, 300)
    values[:, :, :40] = 0
    write_raster(day / "cog.tif", values, driver="COG", compress="jpeg", blocksize=128)
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False):
        write_raster(day / "masked.tif", values, mask=np.tri(300, dtype=bool))
    write_raster(day / "tiled.jp2", values, driver="JP2OpenJPEG", blockxsize=64, blockysize=64)
    write_raster(day / "aux.png", values, driver="PNG")
    write_raster(day / "aux.webp", values, driver="WEBP")
    picture = Image.fromarray(np.moveaxis(values, 0, 2))
    for name, world_file in (("WORLD.JPG", "WORLD.JGW"), ("world.bmp", "world.wld")):
        picture.resize((1100, 100) if "JPG" in name else picture.size).save(folder / name)
        (folder / world_file).write_text(WORLD_FILE)
        (folder / name).with_suffix(".prj").write_text(CRS.from_string(UTM).to_wkt())
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    picture.crop((50, 0, 300, 100)).save(folder / "photo.jpg", exif=exif)
    assert {"masked.tif.msk", "aux.png.aux.xml"} <= {path.name for path in day.iterdir()}
    return folder


def tiles_by_file(root):
    files, messages = find_imagery([root])
    assert not messages
    return {
        file.relative_to(root): {key: (tile.png, tile.source_hashes) for key, tile in ingest(file).items()}
        for file in files
    }


@pytest.fixture(scope="module")
def unpacked_tiles(delivery):
    return tiles_by_file(delivery)


@pytest.fixture(scope="module")
def tiff(tmp_path_factory):
    return write_raster(tmp_path_factory.mktemp("one") / "a.tif", texture(100, 100)).read_bytes()


def problems_of(*paths):
    return "\n".join(open_sources(paths)[1])


@pytest.mark.parametrize("kind", ["deflated.zip", "a.tar"])
def test_an_archive_gives_the_tiles_of_its_folder(tmp_path, delivery, unpacked_tiles, kind, capfd):
    junk = {"__MACOSX/._photo.jpg": b"?", "._a.zip": b"?", "readme.txt": b"?"}
    archive = pack(tmp_path / kind, files_of(delivery) | junk)
    assert len(unpacked_tiles) == 8 and tiles_by_file(archive) == unpacked_tiles
    assert list(tmp_path.iterdir()) == [archive] and capfd.readouterr().err == ""


@pytest.mark.parametrize("outer", KINDS)
def test_archives_are_found_in_folders_and_in_one_another(tmp_path, tiff, outer):
    inner = {kind: pack(tmp_path / kind, {"./x/a.tif": tiff}).read_bytes() for kind in KINDS}
    (tmp_path / "disk").mkdir()
    archive = pack(tmp_path / "disk" / outer, inner)
    loose = tmp_path / "disk/z.tif"
    loose.write_bytes(tiff)
    sources, problems = open_sources([tmp_path / "disk"])
    expected = [loose, *sorted(archive / kind / "x/a.tif" for kind in KINDS)]
    assert ([source.path for source in sources], problems) == (expected, [])
    assert len({source.sha256 for source in sources}) == 1
    assert find_imagery([archive / "a.tar/x"]) == find_imagery([expected[2]]) == ([expected[2]], [])
    assert "does not exist" in problems_of(archive / "a.tar/y")
    assert find_imagery([tmp_path / "disk"], open_archives=False) == ([loose, archive], [])


def test_a_zipped_dataset_or_index_is_no_more_imagery_than_its_folder(tmp_path, tiff):
    dataset = pack(tmp_path / "set.zip", {"tiles.csv": b"", "images/a.png": b"?", "masks/a.png": b"?"})
    index = pack(tmp_path / "index.zip", {"index.shp": b"?"})
    assert find_imagery([dataset, index]) == find_imagery([tmp_path]) == ([dataset / "images/a.png"], [])
    assert "index.zip holds no imagery" in problems_of(index)


def test_names_as_other_programs_write_them(tmp_path, tiff):
    archive = pack(tmp_path / "stored.zip", {"day\\Pe__uelas.tif": tiff})
    archive.write_bytes(archive.read_bytes().replace(b"Pe__uelas", "Peñuelas".encode()))
    assert find_imagery([archive])[0] == [archive / "day/Peñuelas.tif"]


@pytest.mark.parametrize("kind", ["deflated.zip", "a.tgz"])
def test_a_source_in_an_archive_can_be_read_again(tmp_path, tiff, kind):
    archive = pack(tmp_path / kind, {"a.tif": tiff})
    source = open_source(archive / "a.tif")
    pack(archive, {"first.txt": b"moves the image", "a.tif": tiff})
    assert source.is_unchanged()
    with pickle.loads(pickle.dumps(Mosaic(grid_for(source, 50), [source]))) as mosaic:
        with ThreadPoolExecutor(1) as other_thread:
            pixels = other_thread.submit(mosaic.read, [cell()]).result()[cell()].pixels
        assert np.array_equal(np.moveaxis(pixels, 2, 0), texture(100, 100)[:, :50, :50])
    for files in ({"a.tif": tiff[:-1] + b"\0"}, {"b.tif": tiff}):
        pack(archive, files)
        assert not source.is_unchanged()
    archive.write_bytes(b"PK")
    assert not source.is_unchanged()
    archive.unlink()
    assert not source.is_unchanged()


@pytest.mark.parametrize("change", [lambda path: os.utime(path, (1, 1)), os.unlink])
def test_an_archive_that_changes_in_mid_read_gives_no_pixels(tmp_path, change):
    archive = pack(
        tmp_path / "a.tar", {"a.tif": write_raster(tmp_path / "a", texture(900, 900)).read_bytes()}
    )
    source = open_source(archive / "a.tif")
    with Mosaic(grid_for(source, 50), [source]) as mosaic:
        mosaic.read([cell()])
        change(archive)
        with pytest.raises(UnreadableRaster, match=r"changed while|cannot be read"):
            mosaic.read([cell(15, 15)])


@pytest.mark.parametrize("name", ["WORLD.JPG", "día 1/masked.tif"])
def test_ctrl_c_is_not_lost_in_gdal(tmp_path, delivery, name, capfd, request):
    """It comes as GDAL calls for bytes, which is when Python first runs again."""
    source = open_source(pack(tmp_path / "a.tar", files_of(delivery)) / name)

    def interrupt(frame, event, _):
        if event == "call" and isinstance(frame.f_locals.get("self"), Stream):
            sys.setprofile(None)
            signal.getsignal(signal.SIGINT)(signal.SIGINT, frame)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, usual))
    with closing(SourceReader(source)) as reader, pytest.raises(KeyboardInterrupt):
        sys.setprofile(interrupt)
        reader.read((0, 0, source.width, source.height))
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler and capfd.readouterr().err == ""


def test_no_path_or_link_leads_out_of_an_archive(tmp_path, tiff):
    outside = write_raster(tmp_path / "outside.tif", flat(50, 50, 9))
    (tmp_path / "outside.pgw").write_text(WORLD_FILE)
    Image.new("RGB", (50, 50)).save(png := tmp_path / "outside.png")
    rasterio.shutil.copy(outside, vrt := tmp_path / "outside.vrt", driver="VRT")
    (tmp_path / "in").mkdir()
    archive = pack(
        tmp_path / "in/a.tar",
        {
            "../../outside.tif": tiff,
            str(outside): tiff,
            "twin.tif": tar_link(outside, tarfile.LNKTYPE),
            "soft.tif": tar_link(outside),
            "hard.tif": tar_link("../outside.tif", tarfile.LNKTYPE),
            "folder": tar_link(tmp_path),
            "placed.png": png.read_bytes(),
            "placed.pgw": tar_link(tmp_path / "outside.pgw"),
            "masked.tif": tiff,
            "masked.tif.msk": tar_link(outside),
            "vrt.tif": vrt.read_bytes(),
            "mosaic.vrt": vrt.read_bytes(),
        },
    )
    with zipfile.ZipFile(tmp_path / "in/b.zip", "w") as zipped:
        (link := zipfile.ZipInfo("zipped.tif")).external_attr = stat.S_IFLNK << 16
        zipped.writestr(link, str(outside))
    before = set(tmp_path.rglob("*"))
    sources, problems = open_sources([tmp_path / "in"])
    assert [(source.width, source.path.resolve().is_relative_to(archive)) for source in sources] == [
        (100, True)
    ] * 3
    links = ["hard.tif", "masked.tif.msk", "placed.pgw", "soft.tif", "zipped.tif"]
    assert sorted(one.split(" is a link")[0].split("/")[-1] for one in problems if "a link" in one) == links
    assert len(problems) == 6 and set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("share", [0, 0.3, 0.6])
def test_a_truncated_archive_gives_nothing(tmp_path, tiff, kind, share):
    """Its first images may be whole, and lack their sidecars."""
    whole = pack(tmp_path / kind, {"a.tif": tiff, "b.tif": tiff}).read_bytes()
    (tmp_path / kind).write_bytes(whole[: int(len(whole) * share)])
    sources, (problem,) = open_sources([tmp_path])
    assert not sources and f"{kind} is truncated or damaged" in problem


def test_a_tar_that_is_cut_between_two_files_is_truncated_too(tmp_path):
    whole = pack(tmp_path / "a.tar", {"a.tif": bytes(512), "b.tif": bytes(512)}).read_bytes()
    (tmp_path / "a.tar").write_bytes(whole[:1024])
    assert "a.tar is truncated" in problems_of(tmp_path)


@pytest.mark.parametrize("kind", ["stored.zip", "deflated.zip", "a.tgz"])
def test_damage_that_would_decode_fails_the_checksum(tmp_path, tiff, kind):
    content = bytearray(pack(tmp_path / kind, {"a.tif": tiff}).read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / kind).write_bytes(content)
    assert "truncated or damaged" in problems_of(tmp_path)


def test_a_damaged_sidecar_fails_its_checksum(tmp_path, tiff):
    packed = pack(tmp_path / "stored.zip", {"a.tif": tiff, "a.tif.aux.xml": b"<PAMDataset>1</PAMDataset>"})
    packed.write_bytes(packed.read_bytes().replace(b">1<", b">2<"))
    assert "a.tif.aux.xml is truncated or damaged" in problems_of(tmp_path)


def test_a_bad_inner_archive_leaves_the_others(tmp_path, tiff):
    sources, (problem,) = open_sources([pack(tmp_path / "a.tar", {"bad.zip": b"PK", "a.tif": tiff})])
    assert len(sources) == 1 and "a.tar/bad.zip is truncated" in problem


def zip_claiming(path, offset, layout, value):
    """With one field of its only entry's listing changed."""
    content = bytearray(pack(path, {"a.tif": b"?"}).read_bytes())
    struct.pack_into(layout, content, content.index(b"PK\1\2") + offset, value)
    path.write_bytes(content)
    return path


def test_what_cannot_be_read_in_place_is_named(tmp_path):
    assert "a.zip has a password" in problems_of(zip_claiming(tmp_path / "a.zip", 8, "<H", 1))
    assert "a.tif is packed by a method" in problems_of(zip_claiming(tmp_path / "b.zip", 10, "<H", 9))


def test_limits_are_met_before_the_content_is_read(tmp_path, monkeypatch):
    assert "unpacks to over 2 GB" in problems_of(zip_claiming(tmp_path / "a.zip", 24, "<I", 4 * 10**9))
    (info := tarfile.TarInfo("a.tif")).size = 10**12
    (tmp_path / "a.tgz").write_bytes(gzip.compress(info.tobuf(tarfile.GNU_FORMAT)))
    assert "unpacks to over 2 GB" in problems_of(tmp_path / "a.tgz")
    info.type = tarfile.GNUTYPE_LONGNAME
    (tmp_path / "b.tgz").write_bytes(gzip.compress(info.tobuf(tarfile.GNU_FORMAT)))
    assert "list of files is too long" in problems_of(tmp_path / "b.tgz")
    assert "over 32 folders" in problems_of(pack(tmp_path / "b.zip", {"a/" * 40 + "a.tif": b"?"}))
    nest = pack(tmp_path / "nest.zip", {"a.tif": b"?"})
    for depth in (2, 3, 4):
        pack(nest, {"nest.zip": nest.read_bytes()})
        assert ("over 3 deep" in problems_of(nest)) == (depth == 4)
    monkeypatch.setattr(listing, "MAX_ENTRIES", 10)
    six = pack(tmp_path / "six.zip", dict.fromkeys("abcdef", b"")).read_bytes()
    assert "c.tar lists over" in problems_of(pack(tmp_path / "c.tar", {"a.zip": six, "b.zip": six}))


@pytest.mark.parametrize("kind", KINDS)
def test_a_garbled_archive_gets_a_message_or_gives_its_image(tmp_path, kind):
    image = write_raster(tmp_path / "a.tif", flat(20, 20, 99))
    whole, chance = pack(tmp_path / kind, {"a.tif": image.read_bytes()}).read_bytes(), random.Random(0)
    for number in range(60):
        content = bytearray(whole)
        for _ in range(3):
            content[chance.randrange(-min(len(whole), 120), min(len(whole), 160))] = chance.randrange(256)
        (path := tmp_path / f"{number}{kind}").write_bytes(content)
        sources, problems = open_sources([path])
        assert problems or replace(sources[0], path=image).is_copy_of(open_source(image))


def test_a_packed_stream_is_read_at_any_place_for_little_work(monkeypatch):
    for name, value in {"CHUNK_BYTES": 1000, "CHUNKS_PER_LANDMARK": 10, "RECENT_STATES": 5}.items():
        monkeypatch.setattr(inflating, name, value)
    monkeypatch.setattr(inflating, "_recent", type(inflating._recent)())
    chance, reads, shown = random.Random(0), [], []
    content = chance.randbytes(150_000) + bytes(50_000) + chance.randbytes(100_000)
    packed = b"".join(map(gzip.compress, (content[:7000], b"", content[7000:12_345], content[12_345:])))

    def fetch(start, count):
        reads.append(start)
        return packed[start : start + count]

    stream = inflating.Inflated(fetch, len(packed), "a.tgz", gzip=True)
    with slow_reads_shown(lambda *progress: shown.append(progress)):
        assert stream.fetch(len(content) - 5, 10) == content[-5:]
    assert len(shown) == 30 and stream.fetch(10**9, 1) == b""
    for _ in range(200):
        reads.clear()
        start, count = chance.randrange(len(content)), chance.randrange(3000)
        assert stream.fetch(start, count) == content[start : start + count] and len(reads) < 20
