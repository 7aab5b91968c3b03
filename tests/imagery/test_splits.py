import io
from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageEnhance

from imagery.images import as_picture
from imagery.ingest import Grid
from imagery.likeness import Likeness, Likenesses
from imagery.splits import choose_val, leans_to_val
from tests.imagery.rasters import texture
from tests.real_data import real_data


def test_a_fifth_of_any_row_or_column_of_blocks_leans_to_val():
    val = np.array([[leans_to_val(f"32616/{east}/{north}") for east in range(-5, 5)] for north in range(5)])
    assert set(val.sum(axis=0)) == {1} and set(val.sum(axis=1)) == {2}
    assert 900 < sum(leans_to_val(f"{number:064x}") for number in range(5000)) < 1100


@given(st.lists(st.integers(1, 16), max_size=9), st.integers(0, 40), st.integers(0, 160))
def test_val_comes_within_a_block_of_the_best_choice(sizes, val, train):
    keys = [f"32616/{number}/0" for number in range(len(sizes))]
    chosen, total = choose_val(keys, sizes, val, val + train), val + train + sum(sizes)
    best = min(
        abs(val + sum(some) - total / 5)
        for count in range(len(sizes) + 1)
        for some in combinations(sizes, count)
    )
    miss = abs(val + sum(size for key, size in zip(keys, sizes, strict=True) if key in chosen) - total / 5)
    assert miss <= max(best, max(sizes, default=0) * 0.65, total / 100) + 1e-9


@given(st.sampled_from([1, 7, 30, 50, 60, 200, 450]), st.integers(-999, 999), st.integers(0, 999))
def test_a_block_s_cells_are_those_with_its_key(meters, column, row):
    grid = Grid(32616, meters)
    columns, rows = grid.block_around(column, row)
    key = grid.split_key(column, row)
    assert grid.split_key(columns[0], rows[0]) == key == grid.split_key(columns[-1], rows[-1])
    assert key not in (grid.split_key(columns[0] - 1, row), grid.split_key(column, rows[-1] + 1))


def likeness(image):
    return Likeness(as_picture(image))


def as_jpeg(image):
    image.save(saved := io.BytesIO(), "JPEG", quality=70)
    return Image.open(saved)


def test_real_tiles_are_known_again_and_never_taken_for_others():
    images = [Image.open(path) for path in sorted(real_data("michael/images").iterdir())[::24]]
    known = Likenesses()
    for number, one in enumerate(map(likeness, images)):
        assert not known.find(one)
        known.add(one.to_bytes(), number)
    for change in (
        lambda image: ImageEnhance.Brightness(image.resize((200, 200))).enhance(1.15),
        lambda image: image.crop((21, 6, 117, 109)),
    ):
        copies = (change(one).transpose(Image.Transpose(number % 7)) for number, one in enumerate(images))
        found = [known.find(likeness(as_jpeg(copy))) for copy in copies]
        assert all(some in ([], [number]) for number, some in enumerate(found)) and found.count([]) <= 3


def test_blank_pictures_a_shared_logo_and_a_narrow_overlap_make_no_copy():
    ground = Image.fromarray(np.moveaxis(texture(200, 600), 0, 2))
    first, beside, other = (ground.crop((left, 0, left + 200, 200)) for left in (0, 165, 400))
    for image in (first, other):
        image.paste(Image.effect_mandelbrot((90, 90), (-0.8, 0.1, -0.7, 0.2), 255), (20, 20))
    blanks = [Image.new("L", (64, 64), 90), Image.linear_gradient("L"), Image.new("L", (1, 9))]
    known = Likenesses()
    for number, image in enumerate([first, *blanks]):
        known.add(likeness(image).to_bytes(), number)
    assert [known.find(likeness(image)) for image in (first, beside, other, *blanks)] == [[0], *[[]] * 5]
