"""Mask images, each named as its tile: class values, a palette, our colours or the paper's one-hot ones."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from consensus.classes import HIGH, LOW, MASK_VALUES, NO_DATA, NO_DEBRIS, Flags, Mask
from consensus.errors import DebrislabError
from imagery.label_formats import limits
from imagery.label_formats.files import LabelFile
from imagery.label_formats.interface import Label, LabelledTile, Reading
from imagery.label_formats.legend import WHITE, Legend
from imagery.label_formats.shapes import check_size
from imagery.masks import (
    CLASS_COLOURS,
    CLASS_OF_CODE,
    NO_DATA_NOTE,
    TRANSPARENT,
    Coded,
    Colour,
    colour_name,
    colours_of,
    encode_png,
    in_colours,
    name_of_colour,
    open_mask,
    values_of,
)

MASK_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".gif")
ONE_HOT: dict[int, Colour] = {NO_DEBRIS: (0, 0, 255), LOW: (0, 255, 0), HIGH: (255, 0, 0)}

_BLACK, _WHITE = "#000000", "#ffffff"
_BY_OUR_COLOUR = {colour_name(colour): value for value, colour in CLASS_COLOURS.items()}
_BY_ONE_HOT = {colour_name(colour): value for value, colour in ONE_HOT.items()}
_BY_VALUE = {str(value): value for value in MASK_VALUES}


def read(reading: Reading) -> Iterator[Label]:
    if any(file.path.name == "labelmap.txt" for file in reading.files):
        raise DebrislabError("These masks come with a labelmap.txt, as CVAT's do. Choose the format cvat.")
    files = reading.having(MASK_SUFFIXES)
    # A dataset or an export holds images, prompts and each annotator's masks too.
    homes = {file.path.parent for file in reading.files if file.path.name == "tiles.csv"}
    homes |= {file.path.parent.parent for file in reading.files if file.path.parent.name == "images"}
    homes &= {file.path.parent.parent for file in files if file.path.parent.name == "masks"}
    for file in files:
        if file.path.parent.name == "masks" or homes.isdisjoint(file.path.parents):
            yield _label(file, reading.legend)


def _label(file: LabelFile, legend: Legend) -> Label:
    def draw(valid: Flags) -> Mask:
        return classes_in(open_label(file.read(limits.MAX_IMAGE_BYTES), valid), valid, legend)

    return Label(str(file), (file.path.stem,), draw)


def open_label(content: bytes, valid: Flags | None = None) -> Image.Image:
    """A mask image within the limits of label files, and of the size of `valid` if that is given."""
    return open_mask(content, limits.MAX_PIXELS, None if valid is None else partial(check_size, valid=valid))


def classes_in(image: Image.Image, valid: Flags, legend: Legend) -> Mask:
    no_data = image.info.get(NO_DATA_NOTE)
    if image.mode != "P" and len(image.getbands()) == 1:
        return _by_value(values_of(image, valid), legend, no_data)
    colours = colours_of(image, valid)
    if image.mode == "P" and not _palette_tells(image, colours, valid, legend):
        return _by_value(values_of(image, valid), legend, no_data)
    is_mapped = any(legend.is_mapped(name_of_colour(code)) for code in colours.present)
    if no_data != _BLACK and not is_mapped and (greys := colours.as_greys()):
        return _by_value(greys, legend, no_data)
    return _by_colour(colours, legend, no_data)


def _palette_tells(image: Image.Image, colours: Coded, valid: Flags, legend: Legend) -> bool:
    """Whether the colours say what the classes are. Programs that shrink a PNG renumber its palette."""
    names = {name_of_colour(code) for code in colours.present}
    if any(map(legend.is_mapped, names)):
        return True
    indices = values_of(image, valid)
    if len(names) < len(indices.present):
        return False
    # By its index, the background would be debris.
    if (np.isin(colours.codes, (0, TRANSPARENT)) & np.isin(indices.codes, (LOW, HIGH)) & valid).any():
        return True
    first = colour_name((image.getpalette() or [])[:3])
    is_one_hot = names <= _BY_ONE_HOT.keys() and first in _BY_ONE_HOT
    return is_one_hot or set(colours.present) - {TRANSPARENT} <= CLASS_OF_CODE.keys()


def _by_value(values: Coded, legend: Legend, no_data: object) -> Mask:
    names = {value: str(value) for value in values.present}
    others = set(values.present) - {NO_DEBRIS, NO_DATA}
    says_what_255_is = no_data == str(NO_DATA) or (others and others <= {LOW, HIGH})
    if NO_DATA in names and not says_what_255_is and not legend.is_mapped(str(NO_DATA)):
        names[NO_DATA] = WHITE
    return named_mask(values, names, legend, _BY_VALUE)


def _by_colour(colours: Coded, legend: Legend, no_data: object) -> Mask:
    names = {code: name_of_colour(code) for code in colours.present}
    one_hot = _BY_ONE_HOT | ({_BLACK: NO_DATA} if no_data == _BLACK else {})
    usual = one_hot if set(names.values()) <= one_hot.keys() else _BY_OUR_COLOUR
    if TRANSPARENT in names:
        # On a transparent layer, black is paint like any other.
        usual = {name: value for name, value in usual.items() if name != _BLACK} | {"transparent": NO_DEBRIS}
    if not legend.is_mapped(_WHITE):
        names = {code: WHITE if name == _WHITE else name for code, name in names.items()}
    return named_mask(colours, names, legend, usual)


def named_mask(coded: Coded, names: Mapping[int, str], legend: Legend, usual: Mapping[str, int]) -> Mask:
    """Each code is of the class that its name stands for."""
    classes = legend.classes_of(names.values(), usual)
    return coded.as_mask({code: classes[name] for code, name in names.items()})


def as_palette(mask: Mask) -> bytes:
    return encode_png(in_colours(mask, CLASS_COLOURS))


def as_colours(mask: Mask) -> bytes:
    return encode_png(in_colours(mask, CLASS_COLOURS).convert("RGB"))


def as_one_hot(mask: Mask) -> bytes:
    return encode_png(in_colours(mask, ONE_HOT).convert("RGB"), no_data=_BLACK)


def write(encode: Callable[[Mask], bytes], folder: Path, tiles: Iterable[LabelledTile]) -> None:
    for tile in tiles:
        tile.write_image(folder / "images")
        tile.write(folder / "masks", encode(tile.mask))
