"""COCO instance annotations: polygons, or runs either compressed or plain."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from consensus.classes import HIGH, LOW, NO_DATA, Flags, Mask
from consensus.errors import DebrislabError
from imagery.label_formats import limits
from imagery.label_formats.coco_runs import decode_runs, encode_runs
from imagery.label_formats.files import LabelFile
from imagery.label_formats.folders import LabelPlace
from imagery.label_formats.image_names import image_folders, image_name
from imagery.label_formats.interface import Frame, Label, LabelledTile, Reading
from imagery.label_formats.json_records import (
    TOP_LIST,
    ListOf,
    create_json,
    read_records,
    shaped,
    write_list,
)
from imagery.label_formats.legend import CLASS_NAMES, Legend
from imagery.label_formats.shapes import (
    Region,
    Shape,
    as_points,
    check_shape_count,
    check_size,
    no_area,
    paint,
    polygon,
)
from imagery.label_formats.spool import Spool, open_spool
from imagery.label_formats.wording import printable

CATEGORY_IDS = {LOW: 1, HIGH: 2, NO_DATA: 3}
WHAT = "COCO"


def _id_text(given: Any) -> Any:
    """Scripts write one id as 7, 7.0 and "7"."""
    return str(given).removesuffix(".0") if isinstance(given, int | float) else given


_Id = Annotated[str, BeforeValidator(_id_text), Field(max_length=200)]


class _Image(BaseModel):
    id: _Id
    file_name: str
    width: int | None = None
    height: int | None = None
    finished: Any = None
    """True in our exports of complete tiles."""


class _Category(BaseModel):
    id: _Id
    name: str


class _Annotation(BaseModel):
    image_id: _Id
    category_id: _Id
    segmentation: Any = None


class _Runs(BaseModel):
    size: tuple[int, int]
    counts: str | ListOf[int]


def read(reading: Reading) -> Iterator[Label]:
    return reading.each(reading.having([".json"]), _read_file)


def _read_file(file: LabelFile, reading: Reading) -> Iterator[Label]:
    """Annotations come in any order, so they wait on disk until all are read."""
    with open_spool() as images, open_spool() as annotations:
        image_ids: dict[str, None] = {}
        categories: dict[str, str] = {}
        used: set[tuple[str, str]] = set()
        for where, record in read_records(file, ("images", "categories", "annotations")):
            if where == "annotations":
                annotation = shaped(_Annotation, record, WHAT)
                annotations.add(annotation.image_id, _packed(annotation))
                used.add((annotation.image_id, annotation.category_id))
            elif where == "images":
                image = shaped(_Image, record, WHAT)
                _claim(image_ids, image.id, None, "images")
                images.add(image.id, image.model_dump_json().encode())
            elif where == "categories":
                category = shaped(_Category, record, WHAT)
                _claim(categories, category.id, printable(category.name), "categories")
            elif where == TOP_LIST or not image_ids or record.get("annotations") != []:
                raise DebrislabError(
                    "It lacks the images or annotations of a COCO dataset. Check the format."
                )
        # Going on would take the images that these were meant for as free of debris.
        if strays := annotations.keys() - image_ids.keys():
            raise DebrislabError(
                f"Its annotations name {len(strays):,} images that it lacks. Export it again."
            )
        # An unlabelled tile goes out with its no data marked, which is nobody's work.
        annotated = {image_id for image_id, one in used if categories.get(one) != CLASS_NAMES[NO_DATA]}
        for number, image_id in enumerate(image_ids):
            image = _Image.model_validate_json(next(images.get(image_id)))
            draw = partial(_draw, image, annotations, categories, reading.legend)
            shown = printable(image.file_name)
            yield Label(
                f"{file}, {shown}",
                (image_name(image.file_name),),
                draw,
                place=LabelPlace.of(image_folders(image.file_name), file),
                frame=Frame(str(file), shown, image_id in annotated or image.finished is True, number),
            )


def _packed(annotation: _Annotation) -> bytes:
    return json.dumps([annotation.category_id, annotation.segmentation], default=list).encode()


def _claim(taken: dict[str, Any], key: str, value: Any, what: str) -> None:
    if key in taken:
        raise DebrislabError(f"Two of its {what} have the id {printable(key)}. Give each its own.")
    taken[key] = value


def _draw(
    image: _Image, annotations: Spool, categories: Mapping[str, str], legend: Legend, valid: Flags
) -> Mask:
    check_size(image.width, image.height, valid)
    shapes: list[Shape] = []
    size = 0
    for packed in annotations.get(image.id):
        size += len(packed)
        if size > limits.MAX_JSON_TEXT_BYTES:
            megabytes = limits.MAX_JSON_TEXT_BYTES // 10**6
            raise DebrislabError(f"Its annotations take over {megabytes} MB, the limit. Simplify them.")
        category, segmentation = json.loads(packed)
        name = categories.get(category, f"category {category}")
        shapes.append(Shape(name, partial(_region, segmentation, name, valid)))
        check_shape_count(len(shapes))
    return paint(valid.shape, shapes, legend)


def _region(segmentation: Any, name: str, valid: Flags) -> Region:
    if not segmentation:
        raise no_area("box", name)
    if isinstance(segmentation, list):
        parts = segmentation if isinstance(segmentation[0], list) else [segmentation]
        check_shape_count(len(parts))
        return [outline for part in parts for outline in polygon(as_points(part, flat=True))]
    runs = shaped(_Runs, segmentation, "a COCO segmentation")
    check_size(runs.size[1], runs.size[0], valid)
    return decode_runs(runs.counts, *valid.shape)


def write(folder: Path, tiles: Iterable[LabelledTile]) -> None:
    """One annotation for each class of a tile, as runs: polygons could not have holes."""
    images: list[dict[str, Any]] = []

    def annotations() -> Iterator[dict[str, Any]]:
        count = 0
        for image_id, tile in enumerate(tiles, start=1):
            tile.write_image(folder / "images/default")
            height, width = tile.mask.shape
            image = {"id": image_id, "file_name": f"{tile.name}.png", "width": width, "height": height}
            images.append(
                image | {"event": tile.event, "split": tile.split, "finished": not tile.is_unlabelled}
            )
            for value, category_id in CATEGORY_IDS.items():
                if (region := tile.mask == value).any():
                    count += 1
                    ids = {"id": count, "image_id": image_id, "category_id": category_id}
                    # Training code skips crowds, so only no data is one.
                    yield ids | {"iscrowd": int(value == NO_DATA)} | encode_runs(region)

    for subfolder in ("annotations", "images"):
        (folder / subfolder).mkdir()
    with create_json(folder / "annotations/instances_default.json") as file:
        file.write('{"info":{"description":"Storm debris"},"licenses":[],"categories":')
        write_list(
            file,
            (
                {"id": number, "name": CLASS_NAMES[value], "supercategory": ""}
                for value, number in CATEGORY_IDS.items()
            ),
        )
        file.write(',"annotations":')
        write_list(file, annotations())
        file.write(',"images":')
        write_list(file, images)
        file.write("}\n")
