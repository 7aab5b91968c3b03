"""The formats that labels come and go in (docs/labels.md). Nothing here knows of a project."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from imagery.label_formats import coco, cvat, geojson, label_studio, labelme, mask_images, paper
from imagery.label_formats.interface import Label, LabelledTile, Reading
from imagery.masks import encode_mask


@dataclass(frozen=True)
class Importer:
    title: str
    hint: str
    read: Callable[[Reading], Iterator[Label]]
    names_people: bool = False
    final_by: str | None = None
    """Set where the labels are a finished consensus: whose it is."""


@dataclass(frozen=True)
class Exporter:
    title: str
    hint: str
    write: Callable[[Path, Iterable[LabelledTile]], None]
    needs_place: bool = False
    takes_unlabelled: bool = False


IMPORTERS = {
    "masks": Importer(
        "Mask images", "One for each tile, named as the tile: class values or colours.", mask_images.read
    ),
    "cvat": Importer("CVAT", "The zip that it exports as Segmentation mask 1.1.", cvat.read),
    "coco": Importer("COCO", "A JSON file of polygons or run-length masks.", coco.read),
    "label-studio": Importer(
        "Label Studio", "Its JSON export, which says who labelled what.", label_studio.read, names_people=True
    ),
    "geojson": Importer(
        "GeoJSON", "Polygons with a class. Outline what was looked at as 'no debris'.", geojson.read
    ),
    "labelme": Importer("LabelMe", "One JSON file for each image.", labelme.read),
    "paper": Importer(
        "The paper's dataset",
        "Its images come in with their masks, and Ida becomes the test set.",
        paper.read,
        final_by=paper.AUTHORS,
    ),
}
EXPORTERS = {
    "masks": Exporter(
        "Masks of class values",
        "Images, and masks of 0, 1, 2 and 255.",
        partial(mask_images.write, encode_mask),
    ),
    "palette-masks": Exporter(
        "Masks with a palette",
        "Images, and masks of class values that show in colour.",
        partial(mask_images.write, mask_images.as_palette),
    ),
    "colour-masks": Exporter(
        "Masks in colour",
        "Images, and RGB masks in the editor's colours.",
        partial(mask_images.write, mask_images.as_colours),
    ),
    "one-hot-masks": Exporter(
        "One-hot masks",
        "Images, and masks in the paper's blue, green and red.",
        partial(mask_images.write, mask_images.as_one_hot),
    ),
    "cvat": Exporter("CVAT", f"Images and masks. {cvat.HOW_TO_IMPORT}", cvat.write, takes_unlabelled=True),
    "coco": Exporter("COCO", "Images, and a run-length mask for each class of a tile.", coco.write),
    "label-studio": Exporter(
        "Label Studio",
        "Images, masks and a labeling config, with the steps to open them.",
        label_studio.write,
        takes_unlabelled=True,
    ),
    "geojson": Exporter(
        "GeoJSON", "Polygons of the georeferenced tiles, styled for QGIS.", geojson.write, needs_place=True
    ),
}
