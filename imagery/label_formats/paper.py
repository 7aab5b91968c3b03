"""The public dataset of Amini, Liu et al. (arXiv 2504.12542; DesignSafe PRJ-6029): images and masks."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from PIL import Image

from consensus.classes import Flags, Mask, blank_mask
from consensus.errors import DebrislabError
from imagery.images import as_picture, load_image
from imagery.ingest.tiles import MAX_TILE_PIXELS
from imagery.label_formats import limits
from imagery.label_formats.files import LabelFile
from imagery.label_formats.interface import Label, NewImage, Reading
from imagery.label_formats.legend import Legend
from imagery.label_formats.mask_images import classes_in, open_label

AUTHORS = "Amini, Liu et al."
EVENTS = {"Ian": range(1, 12527), "Ida": range(12527, 20133), "Ike": range(20133, 22528)}
TEST_EVENT = "Ida"
TILE_METERS = 50
IMAGES = "original"
ONE_HOT_MASKS = "segmentation_merged"
"""As the authors' training code reads them: one for every image."""
POSITIVE_MASKS = "annotations"
"""As they are published: only for images with debris."""
POSITIVE_PROMPTS = ("low", "high")

_NAME = re.compile(r"(?:post-rgb-)?([0-9]{1,9})(?:_.*)?")


def read(reading: Reading) -> Iterator[Label]:
    by_folder: dict[str, dict[int, list[LabelFile]]] = defaultdict(lambda: defaultdict(list))
    for file in reading.having([".png"]):
        if named := _NAME.fullmatch(file.path.stem):
            by_folder[file.path.parent.name][int(named[1])].append(file)
        elif file.path.parent.name in (IMAGES, ONE_HOT_MASKS, POSITIVE_MASKS):
            reading.problems.append(f"{file}: Its name holds no id, as post-rgb-000126_merged_50m.png does.")
    images, masks = by_folder[IMAGES], by_folder[POSITIVE_MASKS] or by_folder[ONE_HOT_MASKS]
    if not images or not masks:
        raise DebrislabError(
            f"This is not the paper's dataset, which has a folder {IMAGES} and, beside it, "
            f"{POSITIVE_MASKS} or {ONE_HOT_MASKS}. Give the folder or the zip that holds both."
        )
    # A mask lost in a download must not turn its image into a negative.
    needs_mask = {number for folder in POSITIVE_PROMPTS for number in by_folder[folder]}
    if not by_folder[POSITIVE_MASKS]:
        needs_mask = set(images)
    for number in sorted(masks.keys() - images.keys()):
        reading.problems.append(f"{masks[number][0]}: {IMAGES} has no image with its id. Download it again.")

    def read_image(file: LabelFile, reading: Reading, number: int) -> Iterator[Label]:
        own = masks.get(number, [])
        if len(images[number]) > 1 or len(own) > 1:
            raise DebrislabError("Several images or masks have its id. Give one copy of the dataset.")
        if not own and number in needs_mask:
            raise DebrislabError("Its mask is missing. Download the dataset again.")
        image = _image(file, number)
        reading.notes["Images without a mask, taken as free of debris"] += not own
        draw = partial(_draw, own[0], reading.legend) if own else blank_mask
        yield Label(str(own[0] if own else file), (file.path.stem,), draw, image=image)

    for number, files in sorted(images.items()):
        yield from reading.each(files[:1], partial(read_image, number=number))


def _image(file: LabelFile, number: int) -> NewImage:
    event = next((name for name, numbers in EVENTS.items() if number in numbers), None)
    if event is None:
        raise DebrislabError(f"Its id belongs to none of {', '.join(EVENTS)}. Ingest it as other imagery.")
    content = file.read(limits.MAX_IMAGE_BYTES)
    image = load_image(content, limits.MAX_PIXELS)
    if image.mode not in ("RGB", "RGBA", "P", "L"):
        raise DebrislabError("It is not an 8-bit RGB image. Download it again.")
    image = image.convert("RGBA")
    image.thumbnail((MAX_TILE_PIXELS, MAX_TILE_PIXELS))
    picture = as_picture(image)
    return NewImage(event, event == TEST_EVENT, TILE_METERS, hashlib.sha256(content).hexdigest(), picture)


def _draw(file: LabelFile, legend: Legend, valid: Flags) -> Mask:
    """A mask spans its image whatever its size, as in the authors' loader. No values are blended."""
    image = open_label(file.read(limits.MAX_IMAGE_BYTES))
    return classes_in(image.resize(valid.shape[::-1], Image.Resampling.NEAREST), valid, legend)
