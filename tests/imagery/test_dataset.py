import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from consensus.classes import HIGH, LOW
from consensus.errors import DebrislabError
from imagery.dataset import DatasetRecord, read_dataset, write_dataset
from imagery.dataset.index_masks import read_index_mask
from imagery.images import Picture, read_picture
from imagery.masks import encode_mask
from tests.real_data import real_data

PICTURE = Picture(np.full((8, 8, 3), 200, np.uint8), np.ones((8, 8), bool))
EMPTY, DIAGONAL = np.zeros((8, 8), np.uint8), np.eye(8, dtype=np.uint8)
RECORDS = [
    DatasetRecord(
        "a", "Ian", "train", 12.5, PICTURE, DIAGONAL, {"Ana": DIAGONAL, "ana": EMPTY, "../x": EMPTY}
    ),
    DatasetRecord("=1+1", "-María", "val", None, PICTURE, EMPTY, {}, {"lon": "-85.41", "note": "@home"}),
]


def write(out, records=RECORDS, **options):
    return write_dataset(out, records, **{"rule": "ceiling-mean", "settings": {}, "left_out": {}} | options)


def files(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def rows(folder):
    return [(t.name, t.event, t.split, t.positive, t.tile_meters) for t in read_dataset(folder).tiles]


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "set")
    return tmp_path / "set"


def test_round_trip(folder):
    assert rows(folder) == [("a", "Ian", "train", True, 12.5), ("=1+1", "-María", "val", False, None)]
    assert "'=1+1,'-María,val,negative,,-85.41,'@home" in (folder / "tiles.csv").read_text("utf-8")
    (tile,) = read_dataset(folder).split("train")
    assert np.array_equal(tile.read()[1], DIAGONAL)
    assert np.array_equal(read_picture(tile.prompt_path(LOW)).pixels[..., 0], np.where(DIAGONAL, 200, 50))
    assert tile.prompt_path(HIGH) is None


def test_annotator_folders_never_collide(folder):
    names = json.loads((folder / "dataset.json").read_bytes())["annotators"]
    assert names == {"../x": "_._x", "Ana": "Ana", "ana": "ana-2"}
    assert np.array_equal(read_index_mask(folder / "annotators/Ana/a.png"), DIAGONAL)


def test_the_same_input_gives_the_same_bytes_and_an_edit_another_hash(folder, tmp_path):
    manifest = write(tmp_path / "again")
    assert files(tmp_path / "again") == files(folder)
    assert manifest["counts"] == {"tiles": 2, "positive": 1, "negative": 1, "train": 1, "val": 1, "test": 0}
    assert read_dataset(folder).content_hash == manifest["content_hash"]
    (folder / "masks/a.png").write_bytes(encode_mask(2 * DIAGONAL))
    assert read_dataset(folder).content_hash != manifest["content_hash"]


def test_debris_on_no_data_does_not_count(tmp_path):
    write(tmp_path / "set", [replace(RECORDS[0], picture=Picture(PICTURE.pixels, DIAGONAL == 0))])
    (tile,) = read_dataset(tmp_path / "set").tiles
    assert not tile.positive
    assert np.array_equal(read_index_mask(tile.mask_path), 255 * DIAGONAL)


def test_left_out_is_read_last(tmp_path):
    left_out = {}

    def records():
        yield from RECORDS
        left_out["held"] = 3

    assert write(tmp_path / "set", records(), left_out=left_out)["left_out"] == {"held": 3}


def test_a_failure_or_no_tile_leaves_nothing(tmp_path):
    def records():
        yield RECORDS[0]
        raise OSError(28, "No space left on device")

    with pytest.raises(DebrislabError, match="No space left"):
        write(tmp_path / "set", records())
    with pytest.raises(DebrislabError, match="3 held"):
        write(tmp_path / "set", [], left_out={"held": 3})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffname,event,split,label,tile_meters\r\na,Ian,train,positive,12.5\r\n,,,,\r\n",
        "sep=;\nName;Event;Split;Label;Tile meters;;\na;Ian;Train;POSITIVE;12,5;;",
        "My tiles\r\rlabel\tname\tsplit\tevent\ttile_meters\rpositive\ta \ttrain\tIan\t12.50\r",
        '"name", "event", "split", "label", "tile_meters"\n"a", "Ian", "train", "positive", "12,5"\n',
    ],
)
def test_the_table_as_people_save_it(folder, text):
    (folder / "tiles.csv").write_bytes(text.encode())
    assert rows(folder) == [("a", "Ian", "train", True, 12.5)]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"", "lists no tiles"),
        (b"a,Ian,dev,positive", "line 2: split is 'dev'"),
        (b"a,Ian,train,yes", "line 2: label is 'yes'"),
        (b'a,Ian,train,positive,"1,000"', "tile_meters is '1,000'"),
        (b"a,Ian,train,positive,nan", "tile_meters is 'nan'"),
        (b"a,Ian,train,positive,12,5", "more cells than the header"),
        (b"a,Ian,train,positive\na,Ian,val,positive", "also on line 2"),
        (b"../masks/a,Ian,train,positive", "has no"),
    ],
)
def test_a_bad_table_names_its_fault(folder, body, message):
    (folder / "tiles.csv").write_bytes(b"name,event,split,label,tile_meters\n" + body)
    with pytest.raises(DebrislabError, match=message):
        read_dataset(folder)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_table_in_every_encoding_that_excel_offers(folder, encoding):
    before, table = rows(folder), folder / "tiles.csv"
    assert table.read_bytes().startswith(b"\xef\xbb\xbf"), "Excel needs the mark to read María"
    table.write_bytes(table.read_text("utf-8-sig").encode(encoding))
    assert rows(folder) == before


def test_a_name_that_lost_its_zeros_in_a_spreadsheet_is_found_unless_in_doubt(tmp_path):
    write(tmp_path / "set", [replace(RECORDS[0], name=name) for name in ("007", "08", "008")])
    table = tmp_path / "set/tiles.csv"
    table.write_text("name,event,split,label\n7,Ian,train,positive\n")
    assert read_dataset(table.parent).tiles[0].name == "007"
    table.write_text("name,event,split,label\n8,Ian,train,positive\n")
    with pytest.raises(DebrislabError, match="lists '8'"):
        read_dataset(table.parent)


def test_a_positive_mask_of_0_and_255_is_not_trained_on_as_empty(folder):
    (folder / "masks/a.png").write_bytes(encode_mask(255 * DIAGONAL))
    with pytest.raises(DebrislabError, match="only 0 and 255"):
        read_dataset(folder).tiles[0].read()


def test_a_mask_shrunk_to_a_palette_keeps_its_classes(folder):
    shrunk = Image.fromarray(DIAGONAL)
    shrunk.putpalette([0, 0, 0, 2, 2, 2])
    shrunk.save(folder / "masks/a.png")
    assert np.array_equal(read_dataset(folder).tiles[0].read()[1], 2 * DIAGONAL)


def test_a_bad_folder_names_its_fault(folder):
    (folder / "masks/a.png").write_bytes(encode_mask(EMPTY[:4]))
    with pytest.raises(DebrislabError, match="8 x 4 px but its image is 8 x 8"):
        read_dataset(folder).tiles[0].read()
    (folder / "dataset.json").write_text('{"format_version": 2}')
    with pytest.raises(DebrislabError, match="newer debrislab"):
        read_dataset(folder)
    with pytest.raises(DebrislabError, match="not a dataset folder"):
        read_dataset(folder.parent)


def test_a_dataset_made_elsewhere():
    dataset = read_dataset(real_data("michael"))
    assert [len(dataset.split(name)) for name in ("train", "val", "test")] == [780, 170, 250]
    assert dataset.tiles[0].read()[0].shape == (128, 128, 3)
