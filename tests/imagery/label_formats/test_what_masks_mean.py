"""Class lists, declared no-data values and bit depths, alike in an import and in a dataset."""

import shutil

import numpy as np
import pytest
import rasterio
from PIL import Image

from consensus.errors import DebrislabError
from imagery.dataset import read_dataset
from tests.imagery.label_formats.reading import read
from tests.imagery.label_formats.test_mask_images import BLACK, GREEN, MAGENTA, RED, YELLOW, indexed, row

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
VALUES = np.array([[0, 1, 2]])
SWAPPED = "_background_\nhigh\nlow\n"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "set"
    for part in ("images", "masks"):
        (folder / part).mkdir(parents=True)
    Image.new("RGB", (3, 1), "grey").save(folder / "images/t.png")
    (folder / "tiles.csv").write_text("name,event,split,label\nt,ian,train,positive\n")
    return folder


def both_ways(folder):
    imported = read("masks", folder, (1, 3)).mask
    assert np.array_equal(read_dataset(folder).tiles[0].read()[1], imported)
    return imported[0].tolist()


def save_bands(path, bands, dtype, **options):
    driver = "PNG" if path.suffix == ".png" else "GTiff"
    with rasterio.open(path, "w", driver, 3, 1, len(bands), dtype=dtype, **options) as file:
        file.write(np.array(bands, dtype))


@pytest.mark.parametrize(
    ("name", "bands", "dtype", "options"),
    [
        *((name, [VALUES], "uint8", {"nbits": bits}) for name in ("t.png", "t.tif") for bits in (2, 4)),
        *((name, [VALUES] * 3, "uint16", {}) for name in ("t.png", "t.tif")),
        *(("t.tif", [VALUES], dtype, {}) for dtype in ("int8", "uint16", "uint32", "int64", "float64")),
        ("t.png", [VALUES * 257] * 3, "uint16", {}),
        ("t.png", [VALUES, [[1, 255, 65535]]], "uint16", {}),
        ("t.png", [VALUES] * 3 + [[[65535] * 3]], "uint16", {}),
        ("t.tif", [VALUES] * 3, "float32", {}),
        ("t.tif", [VALUES], "uint8", {"photometric": "MINISWHITE"}),
        ("t.tif", [VALUES], "uint8", {"nodata": 0}),
    ],
)
def test_a_mask_holds_the_numbers_that_it_stores(folder, name, bands, dtype, options):
    save_bands(folder / "masks" / name, bands, dtype, **options)
    assert both_ways(folder) == [0, 1, 2]


@pytest.mark.parametrize(
    ("dtype", "value"), [("uint8", 3), ("int16", -9999), ("float32", np.nan), ("uint32", 2**32 - 1)]
)
def test_a_tiff_says_what_is_no_data(folder, dtype, value):
    save_bands(folder / "masks/t.tif", [[[0, value, 2]]], dtype, nodata=value)
    assert both_ways(folder) == [0, 255, 2]


def test_deep_values_are_never_rounded_to_a_class(folder):
    save_bands(folder / "masks/t.png", [[[0, 1, 300]]] * 3, "uint16")
    assert read("masks", folder, (1, 3)).problem == "It holds unknown classes: 300."
    save_bands(folder / "masks/t.png", [[[0, 1, 300]], VALUES, VALUES], "uint16")
    assert "8 bits cannot" in read("masks", folder, (1, 3)).problem


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("class_names.txt", SWAPPED.encode()),
        ("masks/Classes.TXT", "unlabeled\r\nHigh density\r\nLow density\r\n\r\n".encode("utf-16")),
        ("labels.txt", f"__ignore__\n{SWAPPED}".encode()),
        ("_classes.csv", b"Pixel Value, Class\n0, background\n2, low\n1, high"),
        ("classes.csv", b'\xef\xbb\xbf"name";"id"\n"low";2\n"high";1\n;\n'),
        ("labelmap.txt", b"# label:color_rgb\nbackground:0,0,0::\nhigh:9,9,0::\nlow:0,9,9::"),
        ("classes.csv", b"sep=;\nClasses of Ian\nname;id\nlow;2\nhigh;1"),
        ("classes.csv", b"Wert;Klasse\n1.0;high\n2.0;low"),
        ("id2label.json", b'{"0": "none", "1": "high", "2": "low"}'),
        ("label2id.json", b'{"low": 2, "high": 1}'),
        ("classes.json", b'["background", "high", "low"]'),
    ],
)
def test_a_class_list_is_believed_over_our_values(folder, name, content):
    (folder / name).write_bytes(content)
    plain = row(0, 1, 2)
    for image in (plain, plain.convert("RGB"), indexed([0, 1, 2], BLACK, YELLOW, MAGENTA)):
        image.save(folder / "masks/t.png")
        assert both_ways(folder) == [0, 2, 1]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("class_dict.csv", "name,r,g,b\nbackground,0,0,0\nlow,255,0,0\nhigh,0,255,0"),
        ("label_colors.txt", "0 255 0\thigh\n255 0 0\tlow"),
        ("classes.txt", "#FF0000 low\n#00ff00 high"),
    ],
)
def test_a_class_list_is_believed_over_our_colours(folder, name, text):
    (folder / name).write_text(text)
    for image in (row(BLACK, RED, GREEN), indexed([2, 0, 1], RED, GREEN, BLACK)):
        image.save(folder / "masks/t.png")
        assert both_ways(folder) == [0, 1, 2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("high\nlow", "lists no background"),
        ("background\nhigh", "unknown classes: 2"),
        ("background\nlevel 1\nlevel 2", "unknown classes: level 1, level 2"),
        ("0 none\n1 high\n1 low", "one value or colour to several"),
    ],
)
def test_what_a_class_list_leaves_open_is_not_guessed(folder, text, cause):
    (folder / "classes.txt").write_text(text)
    row(0, 1, 2).save(folder / "masks/t.png")
    assert not read("masks", folder, (1, 3)).masks
    with pytest.raises(DebrislabError, match=cause):
        read_dataset(folder).tiles[0].read()


@pytest.mark.parametrize("above", ["Classes of my project", "Ian, 2022\nsecond pass", "void"])
def test_a_first_line_that_may_be_a_title_is_a_question(folder, above):
    (folder / "classes.txt").write_text(f"{above}\nbackground\nhigh\nlow")
    row(2, 2, 2).save(folder / "masks/t.png")
    with pytest.raises(DebrislabError, match="may be a title"):
        read_dataset(folder).tiles[0].read()
    for meaning in ("none", "ignore"):
        assert not read("masks", folder, (1, 3), dict.fromkeys(above.splitlines(), meaning)).masks
    (folder / "classes.txt").write_text(f"{above}\n0 background\n1 high\n2 low")
    assert both_ways(folder) == [1, 1, 1]


def test_a_mapping_overrules_a_class_list_and_the_list_is_part_of_a_dataset(folder):
    row(0, 1, 2).save(folder / "masks/t.png")
    before = read_dataset(folder).content_hash
    (folder / "classes.txt").write_text("high\nlow")
    assert read("masks", folder, (1, 3), {"0": "none", "1": "high", "2": "ignore"}).mask.tolist() == [
        [0, 2, 0]
    ]
    assert read_dataset(folder).content_hash != before
    (folder / "class_names.txt").write_text(SWAPPED)
    assert "differently" in read("masks", folder, (1, 3)).problem


def test_a_list_is_found_however_much_of_an_export_is_given(tmp_path):
    for part in ("SegmentationClass", "SegmentationObject"):
        (tmp_path / "voc" / part).mkdir(parents=True)
        row(0, 1, 2).save(tmp_path / "voc" / part / "t.png")
    (tmp_path / "voc/class_names.txt").write_text(SWAPPED)
    shutil.make_archive(tmp_path / "voc", "zip", tmp_path / "voc")
    for given in ("voc", "voc.zip", "voc/SegmentationClass", "voc/SegmentationClass/t.png"):
        assert read("masks", tmp_path / given, (1, 3)).mask.tolist() == [[0, 2, 1]]


def test_a_list_that_merely_lies_beside_a_whole_export_is_not_its_own(folder, tmp_path):
    row(0, 1, 2).save(folder / "masks/t.png")
    (tmp_path / "classes.txt").write_text(SWAPPED)
    shutil.make_archive(tmp_path / "masks", "zip", folder / "masks")
    assert both_ways(folder) == [0, 1, 2]
    assert read("masks", tmp_path / "masks.zip", (1, 3)).mask.tolist() == [[0, 1, 2]]
