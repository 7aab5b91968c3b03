"""LabelMe: a JSON file of shapes for each image."""

import base64
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from pydantic import BaseModel

from consensus.classes import NO_DATA, Flags, Mask
from consensus.errors import DebrislabError
from imagery.label_formats.files import LabelFile
from imagery.label_formats.folders import LabelPlace
from imagery.label_formats.image_names import image_folders, image_name
from imagery.label_formats.interface import Frame, Label, Reading
from imagery.label_formats.json_records import ListOf, read_records, shaped
from imagery.label_formats.legend import Legend
from imagery.label_formats.mask_images import open_label
from imagery.label_formats.shapes import (
    Points,
    Region,
    Shape,
    as_points,
    check_says_no_debris,
    check_size,
    no_area,
    paint,
    polygon,
    unit_circle,
)
from imagery.label_formats.wording import printable

EXPORT = "these LabelMe files"
VOID = {"__ignore__": NO_DATA}
"""LabelMe's own name for pixels that count for nothing."""


class _Shape(BaseModel):
    label: str
    points: Any
    shape_type: str | None = None
    mask: str | None = None


class _File(BaseModel):
    shapes: ListOf[_Shape]
    imagePath: str
    imageWidth: int | None = None
    imageHeight: int | None = None
    flags: dict[str, Any] | None = None


def read(reading: Reading) -> Iterator[Label]:
    return reading.each(reading.having([".json"]), _read_file)


def _read_file(file: LabelFile, reading: Reading) -> Iterator[Label]:
    for _, record in read_records(file):
        content = shaped(_File, record, "a LabelMe file")
        # People rename an image and its JSON file together, which leaves imagePath behind.
        names = (file.path.stem, image_name(content.imagePath))
        frame = Frame(EXPORT, str(file), bool(content.shapes) or any((content.flags or {}).values()))
        place = LabelPlace.of(image_folders(content.imagePath), file)
        yield Label(str(file), names, partial(_draw, content, reading.legend), place=place, frame=frame)


def _draw(content: _File, legend: Legend, valid: Flags) -> Mask:
    """Later shapes cover earlier ones, as in LabelMe, where a _background_ shape cuts a hole."""
    check_size(content.imageWidth, content.imageHeight, valid)
    if not content.shapes:
        check_says_no_debris([name for name, is_set in (content.flags or {}).items() if is_set], legend)
    shapes = [Shape(shape.label, partial(_region, shape, valid)) for shape in content.shapes]
    return paint(valid.shape, shapes, legend, in_order=True, usual=VOID)


def _region(shape: _Shape, valid: Flags) -> Region:
    points, kind = as_points(shape.points), shape.shape_type or "polygon"
    match kind, len(points):
        case ("polygon", _) | ("rectangle" | "rotation" | "oriented_rectangle", 4):
            return polygon(points)
        case "rectangle", 2:
            (left, top), (right, bottom) = points
            return polygon(np.array([(left, top), (right, top), (right, bottom), (left, bottom)]))
        case "circle", 2:
            return polygon(points[0] + unit_circle() * np.hypot(*(points[1] - points[0])))
        case "mask", 2:
            return _pasted(shape.mask or "", points, valid)
    raise no_area(printable(kind), printable(shape.label))


def _pasted(encoded: str, corners: Points, valid: Flags) -> Flags:
    """A mask shape is a PNG of what lies between two corners, both included."""
    (left, top), (right, bottom) = corners.astype(int)
    region = np.zeros(valid.shape, bool)
    if not (0 <= left <= right <= valid.shape[1] and 0 <= top <= bottom <= valid.shape[0]):
        raise DebrislabError("A mask shape in it lies outside the image. Draw it again.")
    try:
        content = base64.b64decode(encoded)
    except ValueError as error:
        raise DebrislabError("A mask shape in it is damaged. Draw it again.") from error
    crop = open_label(content, np.empty((bottom - top + 1, right - left + 1), bool))
    window = region[top : bottom + 1, left : right + 1]
    window[:] = np.atleast_3d(np.asarray(crop))[: len(window), : window.shape[1], 0] > 0
    return region
