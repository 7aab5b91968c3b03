"""CVAT's "Segmentation mask 1.1": a label map, and a coloured mask for each image."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePosixPath

from PIL import Image

from consensus.classes import HIGH, LOW, NO_DATA, NO_DEBRIS, Flags, Mask
from consensus.errors import DebrislabError
from imagery.files.text_files import decode_text
from imagery.label_formats import coco, limits
from imagery.label_formats.files import LabelFile
from imagery.label_formats.folders import LabelPlace
from imagery.label_formats.image_names import image_folders
from imagery.label_formats.interface import Frame, Label, LabelledTile, Reading
from imagery.label_formats.legend import CLASS_NAMES, Legend, class_key
from imagery.label_formats.mask_images import as_colours, mask_label, named_mask
from imagery.label_formats.wording import printable
from imagery.masks import CLASS_COLOURS, Colour, colours_of, encode_png, in_colours, name_of_colour, values_of

LABEL_MAP, MASKS = "labelmap.txt", "SegmentationClass"
SUBSETS = "ImageSets/Segmentation"
"""It has a file for each subset, which lists the frames in the order that CVAT shows them."""
OBJECT_COLOURS: dict[int, Colour] = {LOW: (128, 0, 0), HIGH: (0, 128, 0), NO_DATA: (128, 128, 0)}
"""Those of the first three objects in PASCAL VOC. Each class of a tile is one object."""
HOW_TO_IMPORT = (
    "In CVAT, import the zip as COCO 1.0, which keeps every pixel. If you choose Segmentation mask 1.1 "
    'instead, switch off "Convert masks to polygons", or small pieces and thin edges are lost.'
)
STEPS = f"""To open these tiles in CVAT:

1. Create a project with no labels, and choose Actions > Import dataset.
2. {HOW_TO_IMPORT}

To bring labels back to debrislab:

3. Export the job or task as Segmentation mask 1.1. Keep the images' names.
4. Import that zip under Export and import, in the format CVAT, one annotator at a time.
"""

_LINE = re.compile(r"(.{1,200}?): *([0-9]{1,3} *, *[0-9]{1,3} *, *[0-9]{1,3}) *(?::[^:]*){0,2}")
LabelMap = Sequence[tuple[str, str]]
"""Names and colours, in the order of their lines."""


def read(reading: Reading) -> Iterator[Label]:
    label_maps = [file for file in reading.files if file.path.name.lower() == LABEL_MAP]
    if not label_maps:
        raise DebrislabError(
            f"There is no {LABEL_MAP} here. Give the whole zip that CVAT exports as Segmentation mask 1.1."
        )
    return reading.each(label_maps, _read_export)


def _read_export(label_file: LabelFile, reading: Reading) -> Iterator[Label]:
    label_map = parse_label_map(decode_text(label_file.read(limits.MAX_LABEL_MAP_BYTES)))
    home = label_file.path.parent
    masks = _files_in(home / MASKS, ".png", reading)
    if not masks:
        raise DebrislabError(f"No masks lie beside it, in {MASKS}. Give the whole zip that CVAT exports.")
    listed = {
        name.strip(): (subset.path, number)
        for subset in _files_in(home / SUBSETS, ".txt", reading)
        for number, name in enumerate(decode_text(subset.read(limits.MAX_SUBSET_BYTES)).splitlines())
    }
    classes = partial(_classes_in, label_map, reading.legend)
    for by_name, file in enumerate(masks):
        name = str(file.path.relative_to(home / MASKS).with_suffix(""))
        export, number = listed.get(name, (home / MASKS, by_name))
        frame = Frame(printable(str(export)), printable(name), None, number)
        # CVAT keeps the folders in which the images were uploaded.
        yield mask_label(file, classes, LabelPlace.of(image_folders(name), label_file), frame)


def _files_in(folder: PurePosixPath, suffix: str, reading: Reading) -> list[LabelFile]:
    """The files are sorted, so a folder of many exports is not searched whole for each."""
    onwards = reading.files[bisect_left(reading.files, folder, key=lambda file: file.path) :]
    inside = takewhile(lambda file: file.path.is_relative_to(folder), onwards)
    return [file for file in inside if file.suffix == suffix]


def parse_label_map(text: str) -> LabelMap:
    labels = []
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if not line or line.startswith("#"):
            continue
        if not (fields := _LINE.fullmatch(line)):
            raise DebrislabError(f"Line {number} is not of the form name:R,G,B::. Correct it.")
        labels.append((fields[1].strip(), class_key(fields[2])))
    if not labels:
        raise DebrislabError("It names no class. Export it again.")
    return labels


def _classes_in(label_map: LabelMap, legend: Legend, image: Image.Image, valid: Flags) -> Mask:
    is_indexed = len(image.getbands()) == 1
    if not is_indexed or image.mode == "P":
        coded = colours_of(image, valid, ignore_alpha=True)
        found = {code: name_of_colour(code) for code in coded.present}
        is_indexed = is_indexed and not set(found.values()) <= {colour for _, colour in label_map}
    if is_indexed:
        coded = values_of(image, valid)
        by_line = dict(enumerate(name for name, _ in label_map))
        names = {value: by_line.get(value, str(value)) for value in coded.present}
    else:
        names = {code: _name_of(colour, label_map, legend) for code, colour in found.items()}
    return named_mask(coded, names, legend, usual={"#000000": NO_DEBRIS})


def _name_of(colour: str, label_map: LabelMap, legend: Legend) -> str:
    """The colour itself, if it stands for no class or for several."""
    names = [name for name, its_colour in label_map if its_colour == colour]
    if not names or legend.is_mapped(colour):
        return colour
    if len(names) > 1 and len(set(legend.classes_of(names).values())) > 1:
        raise DebrislabError(
            f"{LABEL_MAP} gives the colour {colour} to several classes. Give each its own in CVAT."
        )
    return names[0]


def write(folder: Path, tiles: Iterable[LabelledTile]) -> None:
    """As COCO too: CVAT's import of that leaves masks as masks, whatever its settings."""
    (folder / "README.txt").write_bytes(STEPS.encode())
    coco.write(folder, _written(folder, tiles))


def _written(folder: Path, tiles: Iterable[LabelledTile]) -> Iterator[LabelledTile]:
    names = CLASS_NAMES | {NO_DEBRIS: "background"}
    lines = [f"{name}:{','.join(map(str, CLASS_COLOURS[value]))}::\n" for value, name in names.items()]
    (folder / LABEL_MAP).write_bytes("".join(["# label:color_rgb:parts:actions\n", *lines]).encode())
    (folder / SUBSETS).mkdir(parents=True)
    with (folder / SUBSETS / "default.txt").open("wb") as listing:
        for tile in tiles:
            listing.write(f"{tile.name}\n".encode())
            tile.write_image(folder / "JPEGImages")
            tile.write(folder / MASKS, as_colours(tile.mask, finished=not tile.is_unlabelled))
            objects = in_colours(tile.mask, OBJECT_COLOURS).convert("RGB")
            tile.write(folder / "SegmentationObject", encode_png(objects))
            yield tile
