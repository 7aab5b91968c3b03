"""A dataset's masks, whose pixel values are the classes. Nobody is there to say what another value means."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from consensus.classes import Mask, unknown_values
from consensus.errors import DebrislabError
from imagery.masks import CLASS_OF_CODE, GREY_STEP, colours_of, name_of_colour, open_mask, values_of

EXPECTED = "A mask holds 0 (no debris), 1 (low density), 2 (high density) or 255 (no data) in one channel."
MOST_LISTED = 6


def read_index_mask(path: Path) -> Mask:
    """Reads one channel of 8 or 16 bits, a palette, or grey that was saved as RGB(A).

    255 is let through: only a caller that knows the tile can tell no-data from the white of a 0/255 file.
    """
    image = open_mask(path)
    try:
        return _classes_in(image)
    except DebrislabError as error:
        raise DebrislabError(f"{path}: {error}") from error


def _classes_in(image: Image.Image) -> Mask:
    everywhere = np.ones((image.height, image.width), bool)
    if image.mode in ("P", "PA"):
        values, colours = values_of(image, everywhere), colours_of(image, everywhere, ignore_alpha=True)
        if len(colours.present) == len(values.present) and CLASS_OF_CODE.keys() >= set(colours.present):
            return colours.as_mask(CLASS_OF_CODE)
    elif len(image.getbands()) == 1:
        values = values_of(image, everywhere)
    else:
        colours = colours_of(image, everywhere, ignore_alpha=True)
        if (greys := colours.as_greys()) is None:
            names = [name_of_colour(code) for code in colours.present if code % GREY_STEP]
            raise DebrislabError(f"It holds colours, not class values: {_listed(names)}. {EXPECTED}")
        values = greys
    if unknown := unknown_values(values.codes):
        raise DebrislabError(f"It holds values that are no class: {_listed(unknown)}. {EXPECTED}")
    return values.codes.astype(np.uint8)


def _listed(items: Sequence[object]) -> str:
    return ", ".join(map(str, items[:MOST_LISTED])) + (" and more" if len(items) > MOST_LISTED else "")
