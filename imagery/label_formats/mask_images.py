"""Mask images, each named as its tile: class values, a palette, our colours or the paper's one-hot ones."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image

from consensus.classes import HIGH, LOW, MASK_VALUES, NO_DATA, NO_DEBRIS, Flags, Mask, is_debris
from consensus.errors import DebrislabError
from imagery.label_formats import limits
from imagery.label_formats.class_lists import MASK_FOLDERS, ClassList, ClassLists
from imagery.label_formats.files import LabelFile
from imagery.label_formats.folders import LabelPlace
from imagery.label_formats.image_names import image_name
from imagery.label_formats.interface import Frame, Label, LabelledTile, Reading
from imagery.label_formats.legend import WHITE, Legend, UnknownClasses
from imagery.label_formats.shapes import check_size
from imagery.label_formats.wording import printable
from imagery.masks import (
    CLASS_COLOURS,
    CLASS_OF_CODE,
    FINISHED_NOTE,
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
_UNPAINTED = {_BLACK: NO_DEBRIS, "transparent": NO_DEBRIS}
_BY_OUR_COLOUR = {colour_name(colour): value for value, colour in CLASS_COLOURS.items()}
_BY_ONE_HOT = {colour_name(colour): value for value, colour in ONE_HOT.items()}
_BY_VALUE = {str(value): value for value in MASK_VALUES}


def read(reading: Reading) -> Iterator[Label]:
    files = reading.having(MASK_SUFFIXES)
    # A dataset or an export holds images, prompts, objects and each annotator's masks too.
    homes = {file.path.parent for file in reading.files if file.path.name == "tiles.csv"}
    homes |= {home for file in reading.files if (home := _home_of(file, ("images",)))}
    homes &= {home for file in files if (home := _home_of(file, ("masks",)))}
    voc_homes = {home for file in files if (home := _home_of(file, ("SegmentationClass",))) and home.name}
    if any(file.path.name == "labelmap.txt" and file.path.parent in voc_homes for file in reading.files):
        raise DebrislabError("These masks come with a labelmap.txt, as CVAT's do. Choose the format cvat.")
    homes |= voc_homes
    lists = ClassLists(reading.files)
    for number, file in enumerate(files):
        is_among_masks = file.path.parent.name == "masks" or _home_of(file, MASK_FOLDERS) in homes
        if is_among_masks or homes.isdisjoint(file.path.parents):
            # These may be CVAT's masks, given without the rest of its export.
            home = _home_of(file, ("SegmentationClass",))
            frame = (
                Frame(printable(str(home / "SegmentationClass")), str(file), None, number) if home else None
            )
            classes = partial(_listed_classes, file, lists, reading)
            yield mask_label(file, classes, LabelPlace.of((), file), frame)


def _home_of(file: LabelFile, subfolders: Collection[str]) -> PurePosixPath | None:
    return next((folder.parent for folder in file.path.parents if folder.name in subfolders), None)


def mask_label(
    file: LabelFile, classes: Callable[[Image.Image, Flags], Mask], place: LabelPlace, frame: Frame | None
) -> Label:
    def draw(valid: Flags) -> Mask:
        image = open_label(file.read(limits.MAX_IMAGE_BYTES), valid)
        if frame is None:
            return classes(image, valid)
        frame.shows_work = True  # It stays so if its class is unknown.
        mask = classes(image, valid)
        frame.shows_work = bool(is_debris(mask[valid]).any()) or FINISHED_NOTE in image.info
        return mask

    # Some programs keep the image's suffix, as in roof.jpg.png.
    names = tuple(dict.fromkeys([file.path.stem, image_name(file.path.stem)]))
    return Label(str(file), names, draw, place=place, frame=frame)


def _listed_classes(
    file: LabelFile, lists: ClassLists, reading: Reading, image: Image.Image, valid: Flags
) -> Mask:
    if listed := lists.of(file):
        reading.notes[f"Masks whose classes are listed in {listed.source}"] += 1
    return classes_in(image, valid, reading.legend, listed)


def open_label(content: bytes, valid: Flags | None = None) -> Image.Image:
    """A mask image within the limits of label files, and of the size of `valid` if that is given."""
    return open_mask(content, limits.MAX_PIXELS, None if valid is None else partial(check_size, valid=valid))


def classes_in(image: Image.Image, valid: Flags, legend: Legend, listed: ClassList | None = None) -> Mask:
    """The user's mappings overrule a class list, which overrules our own values and colours."""
    no_data = image.info.get(NO_DATA_NOTE)
    if image.mode != "P" and len(image.getbands()) == 1:
        return _by_value(values_of(image, valid), legend, no_data, listed)
    colours = colours_of(image, valid)
    names = {code: name_of_colour(code) for code in colours.present}
    is_mapped = any(map(legend.is_mapped, names.values()))
    if listed and listed.by_colour:
        is_listed = set(names.values()) <= {*listed.by_colour, _BLACK, "transparent"}
        # A palette that shows several classes alike is there for its indices.
        is_listed &= image.mode != "P" or len(names) == len(values_of(image, valid).present)
        if is_listed or (image.mode != "P" and not colours.as_greys()):
            for code, colour in names.items():
                names[code] = colour if legend.is_mapped(colour) else listed.by_colour.get(colour, colour)
            return named_mask(colours, names, legend, _UNPAINTED | listed.usual)
    if image.mode == "P":
        goes_by_list = listed and not is_mapped and _shows_indices(colours, image, valid)
        if goes_by_list or not _palette_tells(image, colours, valid, legend):
            return _by_value(values_of(image, valid), legend, no_data, listed)
    if no_data != _BLACK and not is_mapped and (greys := colours.as_greys()):
        return _by_value(greys, legend, no_data, listed)
    return _by_colour(colours, legend, no_data)


def _shows_indices(colours: Coded, image: Image.Image, valid: Flags) -> bool:
    """Not so for a palette of greys, or one that was renumbered so that black is a class."""
    is_black = np.isin(colours.codes, (0, TRANSPARENT)) & valid
    return not colours.as_greys() and not np.isin(values_of(image, valid).codes[is_black], (LOW, HIGH)).any()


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


def _by_value(values: Coded, legend: Legend, no_data: object, listed: ClassList | None) -> Mask:
    names = {value: str(value) for value in values.present}
    usual = {str(NO_DATA): NO_DATA} | listed.usual if listed else _BY_VALUE
    declared = {value for value, name in names.items() if name == no_data}
    unmapped = [value for value, name in names.items() if not legend.is_mapped(name)]
    by_value = listed.by_value if listed else {}
    if listed:
        if (doubt := listed.doubt(legend)) and (doubted := set(unmapped) - declared - {NO_DATA}):
            raise UnknownClasses([str(value) for value in sorted(doubted)], doubt)
        usual = {str(NO_DEBRIS): NO_DEBRIS} | usual
        names |= {value: by_value[value] for value in unmapped if value in by_value.keys() - declared}
    others = set(values.present) - {NO_DEBRIS, NO_DATA}
    says_what_255_is = NO_DATA in declared | by_value.keys() or (
        others and others <= set(by_value or (LOW, HIGH))
    )
    if NO_DATA in unmapped and not says_what_255_is:
        names[NO_DATA] = WHITE
    return named_mask(values, names, legend, usual | {str(value): NO_DATA for value in declared})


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


def as_colours(mask: Mask, finished: bool = False) -> bytes:
    return encode_png(in_colours(mask, CLASS_COLOURS).convert("RGB"), finished=finished)


def as_one_hot(mask: Mask) -> bytes:
    return encode_png(in_colours(mask, ONE_HOT).convert("RGB"), no_data=_BLACK)


def write(encode: Callable[[Mask], bytes], folder: Path, tiles: Iterable[LabelledTile]) -> None:
    for tile in tiles:
        tile.write_image(folder / "images")
        tile.write(folder / "masks", encode(tile.mask))
