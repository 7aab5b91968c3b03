"""A dataset's masks, whose pixel values are the classes. Only a class list can say otherwise."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from consensus.classes import MASK_VALUES, NO_DATA, Flags, Mask
from consensus.errors import DebrislabError
from imagery.label_formats.class_lists import ClassList
from imagery.label_formats.legend import WHITE, Legend, UnknownClasses
from imagery.label_formats.mask_images import classes_in
from imagery.masks import (
    CLASS_OF_CODE,
    GREY_STEP,
    NO_DATA_NOTE,
    colours_of,
    name_of_colour,
    open_mask,
    values_of,
)

EXPECTED = "A mask holds 0 (no debris), 1 (low density), 2 (high density) or 255 (no data) in one channel."
MOST_LISTED = 6


def read_index_mask(path: Path, listed: ClassList | None = None) -> Mask:
    """Reads one channel of any depth, a palette, or grey that was saved as RGB(A); or what is `listed`.

    255 is let through: only a caller that knows the tile can tell no-data from the white of a 0/255 file.
    """
    image = open_mask(path)
    everywhere = np.ones((image.height, image.width), bool)
    try:
        if listed:
            return classes_in(image, everywhere, Legend({WHITE: "no-data"}), listed)
        return _classes_in(image, everywhere)
    except UnknownClasses as error:
        fix = f"In {listed and listed.source}, call each of them background, low, high or no data."
        raise DebrislabError(f"{path}: {error} {error.because or fix}") from error
    except DebrislabError as error:
        raise DebrislabError(f"{path}: {error}") from error


def _classes_in(image: Image.Image, everywhere: Flags) -> Mask:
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
    classes = {
        value: NO_DATA if str(value) == image.info.get(NO_DATA_NOTE) else value for value in values.present
    }
    if unknown := [value for value in classes.values() if value not in MASK_VALUES]:
        raise DebrislabError(f"It holds values that are no class: {_listed(unknown)}. {EXPECTED}")
    return values.as_mask(classes)


def _listed(items: Sequence[object]) -> str:
    return ", ".join(map(str, items[:MOST_LISTED])) + (" and more" if len(items) > MOST_LISTED else "")
