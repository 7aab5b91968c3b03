"""How many copies of plain images are known again, how many other pictures are taken for one, and the cost.

    DEBRISLAB_DATA=... python benchmarks/copies.py

The copies are made here from real pictures: `michael`'s tiles, and squares of Joplin after the tornado.
"""

import io
import os
import sys
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path

# This file's own folder would hide the package `consensus` behind the benchmark of that name.
sys.path.pop(0)
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import numpy as np
from PIL import Image, ImageEnhance

from benchmarks.figures import report
from imagery.images import as_picture
from imagery.likeness import Likeness, Likenesses

RANDOM = np.random.default_rng(0)
Change = Callable[[Image.Image], Image.Image]


def likeness(image: Image.Image) -> Likeness:
    return Likeness(as_picture(image))


def as_jpeg(image: Image.Image) -> Image.Image:
    image.save(saved := io.BytesIO(), "JPEG", quality=75)
    return Image.open(saved)


def turned(image: Image.Image) -> Image.Image:
    return image.transpose(Image.Transpose(RANDOM.integers(7)))


def cropped(side: int) -> Change:
    def crop(image: Image.Image) -> Image.Image:
        left, top = RANDOM.integers(image.width - side + 1, size=2).tolist()
        return turned(image.crop((left, top, left + side, top + side)))

    return crop


def changes(*crops: int) -> dict[str, Change]:
    return {
        "turned or mirrored": turned,
        "resized and turned": lambda image: turned(image.resize((200, 200))),
        "brightened": lambda image: ImageEnhance.Brightness(image).enhance(1.15),
        **{f"{side} px cut out and turned": cropped(side) for side in crops},
    }


def squares(folder: Path, side: int) -> list[Image.Image]:
    images = [Image.open(path).convert("RGB") for path in sorted(folder.glob("*.tif"))]
    corners = list(product(range(0, 1024, side), repeat=2))
    return [image.crop((x, y, x + side, y + side)) for image in images for x, y in corners]


def index_of(likenesses: list[Likeness]) -> Likenesses[int]:
    index = Likenesses[int]()
    for number, one in enumerate(likenesses):
        index.add(one.to_bytes(), number)
    return index


def found(name: str, images: list[Image.Image], kinds: dict[str, Change], repeats: int) -> dict[str, float]:
    """The share of JPEG copies that are found, in the worse of the two orders of ingest."""
    originals, shares = list(map(likeness, images)), {}
    for kind, change in kinds.items():
        hits, wrong = np.zeros(2, int), 0
        for _ in range(repeats):
            copies = [likeness(as_jpeg(change(image))) for image in images]
            for order, (first, second) in enumerate([(originals, copies), (copies, originals)]):
                matches = list(enumerate(map(index_of(first).find, second)))
                hits[order] += sum(number in some for number, some in matches)
                wrong += sum(bool(set(some) - {number}) for number, some in matches)
        tried = repeats * len(images)
        print(f"{name}, {kind:28} {hits[0]} and {hits[1]} of {tried} found, {wrong} taken for another")
        shares[f"{name}, {kind}"] = hits.min() / tried
    return shares


def mistaken(images: list[Image.Image]) -> int:
    """Of pictures that share no pixel, each compared with all before it."""
    index, count = Likenesses[int](), 0
    for number, one in enumerate(map(likeness, images)):
        count += bool(index.find(one))
        index.add(one.to_bytes(), number)
    print(f"{count} of {len(images):,} different pictures are taken for a copy")
    return count


def growth(images: list[Image.Image], sizes: tuple[int, int] = (1_000, 100_000)) -> float:
    """Of the time for one picture. The index is filled with real ones whose landmarks' bits are scrambled."""
    kept, index, seconds = likeness(images[0]).to_bytes(), Likenesses[int](), []
    first_view = np.frombuffer(kept, np.uint8, 8 + 13 * int.from_bytes(kept[4:8], "little")).copy()
    for start, end in zip((0, *sizes), sizes, strict=False):
        for number in range(start, end):
            bits = first_view[8:].reshape(-1, 13)[:, :8]
            bits[:] = RANDOM.integers(256, size=bits.shape)
            index.add(first_view.tobytes(), number)
        began = time.process_time()
        for image in images:
            index.find(likeness(image))
        seconds.append((time.process_time() - began) / len(images))
        print(f"Among {end:,} pictures of 512 px: {1000 * seconds[-1]:.0f} ms to look for one")
    return seconds[1] / seconds[0]


def measure() -> dict[str, float]:
    data = Path(os.environ["DEBRISLAB_DATA"])
    michael = [Image.open(path).convert("RGB") for path in sorted((data / "michael/images").iterdir())]
    joplin = squares(data / "joplin", 512)
    others = [*michael, *squares(data / "joplin", 128), *squares(data / "joplin-before", 128)]
    return {
        **found("michael", michael[1::2], changes(96, 64), 1),
        **found("Joplin", joplin, changes(256, 160, 128), 6),
        "taken_for_a_copy": mistaken(others),
        "time_among_100_times_more": growth(joplin),
    }


if __name__ == "__main__":
    report("Copies", ["copies"], lambda _: measure())
