"""Which of a file's bands are red, green and blue."""

import re
from collections.abc import Sequence

from rasterio.io import DatasetReader

from consensus.errors import DebrislabError
from imagery.ingest.locations import Location

BandOrder = tuple[int, int, int]
"""The numbers of the red, green and blue bands, from 1."""

_RGB = ("red", "green", "blue")
_MAXAR_MULTISPECTRAL = {4: (3, 2, 1), 8: (5, 3, 2)}
_FILLER = re.compile(r"band|channel|reflectance|\d+(?:\s*nm)?|(?<![a-z])(?:sr|toa|b(?=\d))|[\W_]")


def parse_bands(given: str | Sequence[int]) -> BandOrder:
    """What a user gave as `--bands`.

    >>> parse_bands("[3, 2, 1]")
    (3, 2, 1)
    """
    text = given if isinstance(given, str) else ",".join(map(str, given))
    numbers = re.split(r"[,;\s]+", text.strip().strip("[]()").strip())
    if len(numbers) != 3 or not all(re.fullmatch(r"0*[1-9][0-9]{0,2}", number) for number in numbers):
        raise DebrislabError(
            f"--bands {text!r} is not three band numbers. "
            "Give those of red, green and blue, counted from 1, such as 3,2,1."
        )
    red, green, blue = map(int, numbers)
    return red, green, blue


def find_colours(dataset: DatasetReader, path: Location, order: BandOrder | None = None) -> tuple[int, ...]:
    """Three band numbers, or one of grey or palette indices. `order` serves only files with colour."""
    if dataset.count < 3:
        return (1,)
    if order and max(order) > dataset.count:
        raise DebrislabError(f"{path} has only {dataset.count} bands. Correct --bands, or leave it out.")
    # Descriptions come first: GDAL marks any three 8-bit bands as red, green and blue unasked.
    return (
        order
        or _named([_FILLER.sub("", (text or "").lower()) for text in dataset.descriptions])
        or _named([kind.name for kind in dataset.colorinterp])
        or (_MAXAR_MULTISPECTRAL.get(dataset.count) if path.stem.lower().endswith("-ms") else None)
        or (1, 2, 3)
    )


def _named(names: list[str]) -> tuple[int, ...] | None:
    for colours in (_RGB, "rgb"):
        if all(colour in names for colour in colours):
            return tuple(names.index(colour) + 1 for colour in colours)
    return None
