import io
import warnings

import numpy as np
import pytest
from PIL import Image
from rasterio import MemoryFile

from consensus.errors import DebrislabError
from imagery.dataset.index_masks import read_index_mask
from imagery.files.png import encode_png
from imagery.images import Picture, encode_picture, picture_hash, read_picture, read_valid
from imagery.label_formats.legend import Legend
from imagery.label_formats.mask_images import classes_in
from imagery.masks import CLASS_COLOURS, encode_mask, open_mask

PIXELS = np.random.default_rng(0).integers(1, 256, (40, 30, 3), np.uint8)
WHOLE = np.ones((40, 30), bool)
HOLED = PIXELS[..., 0] > 50
MASK = np.uint8([[0, 1, 2], [255, 2, 0]])


@pytest.mark.parametrize(("valid", "mode"), [(WHOLE, "RGB"), (HOLED, "RGBA")])
def test_a_picture_round_trips(tmp_path, valid, mode):
    png = encode_picture(Picture(PIXELS, valid))
    (tmp_path / "a.png").write_bytes(png)
    picture = read_picture(tmp_path / "a.png")
    assert Image.open(io.BytesIO(png)).mode == mode
    assert np.array_equal(picture.valid, valid)
    assert np.array_equal(picture.pixels, PIXELS * valid[..., None])
    assert picture_hash(picture) == picture_hash(Picture(PIXELS, valid))


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 9, 4), (9, 1, 3), (40, 30, 4)])
@pytest.mark.parametrize("levels", [3, 256], ids=["many ties", "all values"])
def test_our_pngs_are_read_back_exactly_by_libpng(shape, levels):
    channels = np.random.default_rng(0).integers(0, levels, shape, np.uint8)
    with (
        warnings.catch_warnings(action="ignore"),
        MemoryFile(encode_png(channels)) as file,
        file.open() as png,
    ):
        assert np.array_equal(np.moveaxis(png.read(), 0, 2), channels)


def test_the_hash_tells_shape_and_no_data_apart():
    pictures = [
        Picture(PIXELS, WHOLE),
        Picture(PIXELS.reshape(30, 40, 3), WHOLE.T),
        Picture(PIXELS, HOLED),
        Picture(PIXELS * HOLED[..., None], WHOLE),
    ]
    assert len(set(map(picture_hash, pictures))) == 4


@pytest.mark.parametrize("read", [read_picture, read_index_mask])
def test_bad_files_are_named(tmp_path, read):
    (tmp_path / "text.png").write_text("hello")
    (tmp_path / "cut.png").write_bytes(encode_picture(Picture(PIXELS, WHOLE))[:900])
    Image.new("1", (5000, 5000)).save(tmp_path / "huge.png")
    causes = {"text": "is not an image", "cut": "cannot be read", "huge": "has over", "gone": "does not"}
    for name, cause in causes.items():
        with pytest.raises(DebrislabError, match=rf"{name}\.png {cause}"):
            read(tmp_path / f"{name}.png")


def test_masks_read_the_same_however_they_were_saved(tmp_path):
    grey = Image.open(io.BytesIO(encode_mask(MASK)))
    palette = grey.copy()
    palette.putpalette(PIXELS.tobytes()[:768])
    for image in (
        grey,
        palette,
        Image.fromarray(MASK.astype(np.uint16)),
        *map(grey.convert, ("RGB", "RGBA", "LA")),
    ):
        image.save(tmp_path / "a.png")
        mask = read_index_mask(tmp_path / "a.png")
        assert (mask.dtype, mask.tolist()) == (np.uint8, MASK.tolist()), image.mode


@pytest.mark.parametrize(
    ("palette", "expected"),
    [
        ([(0, 0, 0), (2, 2, 2)], [0, 2]),
        ([CLASS_COLOURS[2], CLASS_COLOURS[0]], [2, 0]),
        ([(0, 0, 0), (0, 0, 0)], [0, 1]),
        ([(0, 0, 0), (0, 128, 0)], [0, 1]),
    ],
)
def test_a_renumbered_palette_reads_the_same_in_a_dataset_and_an_import(tmp_path, palette, expected):
    image = Image.fromarray(np.uint8([[0, 1]]))
    image.putpalette(np.uint8(palette).tobytes())
    image.save(tmp_path / "a.png")
    imported = classes_in(open_mask(tmp_path / "a.png"), np.ones((1, 2), bool), Legend({}))
    assert read_index_mask(tmp_path / "a.png").tolist() == imported.tolist() == [expected]


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("a.png", np.uint8([[0, 3, 128]]), "no class: 3, 128"),
        ("a.png", np.uint16([[0, 257]]), "no class: 257"),
        ("a.png", np.uint8([[(0, 0, 0), (255, 221, 0)]]), "colours.*#ffdd00"),
        ("a.tif", np.float32([[0.5]]), "fractions"),
        ("a.jpg", MASK, "JPEG"),
    ],
)
def test_what_is_no_class_is_named(tmp_path, name, values, message):
    Image.fromarray(values).save(tmp_path / name)
    with pytest.raises(DebrislabError, match=message):
        read_index_mask(tmp_path / name)


@pytest.mark.parametrize("valid", [WHOLE, HOLED])
def test_no_data_can_be_read_alone(tmp_path, valid):
    (tmp_path / "a.png").write_bytes(encode_picture(Picture(PIXELS, valid)))
    assert np.array_equal(read_valid(tmp_path / "a.png"), valid)
