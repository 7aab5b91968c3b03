"""Tasks, images and a labeling config that Label Studio takes in."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from consensus.classes import HIGH, LOW, NO_DATA, Mask
from imagery.label_formats.interface import LabelledTile
from imagery.label_formats.json_records import create_json, write_list
from imagery.label_formats.label_studio.brush_runs import encode_brush
from imagery.label_formats.legend import CLASS_NAMES
from imagery.masks import CLASS_COLOURS, colour_name

# Label Studio refuses a completed_by that is not one of its own members, so names go in a field of the form.
PAINTER_FIELD, MERGED_FIELD = "labelled_by", "merged_by"
PAINTED = (LOW, HIGH, NO_DATA)

_LABELS = "\n".join(
    f'    <Label value="{CLASS_NAMES[value]}" background="{colour_name(CLASS_COLOURS[value])}"/>'
    for value in PAINTED
)
CONFIG = f"""<View>
  <Image name="image" value="$image" zoom="true" zoomControl="true"/>
  <BrushLabels name="debris" toName="image">
{_LABELS}
  </BrushLabels>
  <Header value="Labelled by (leave empty for your own work)" size="6"/>
  <TextArea name="{PAINTER_FIELD}" toName="image" maxSubmissions="1" editable="true"/>
  <Header value="Merged by (set only on the final mask)" size="6"/>
  <TextArea name="{MERGED_FIELD}" toName="image" maxSubmissions="1" editable="true"/>
</View>
"""
STEPS = """To open these labels in Label Studio:

1. Start it with these two environment variables:
     LABEL_STUDIO_LOCAL_FILES_SERVING_ENABLED=true
     LABEL_STUDIO_LOCAL_FILES_DOCUMENT_ROOT=<the full path of this folder>
2. Create a project, and paste labeling-config.xml as the code of its labeling interface.
3. In the project's settings, add a source storage of the type Local files, with the full path of the
   folder "images". Do not sync it.
4. Import tasks.json. Pre-labels come as predictions, which count for nothing until someone submits them.

To bring labels back to debrislab, export the project as JSON, and import that file under Export and
import, in the format Label Studio.
"""


def write(folder: Path, tiles: Iterable[LabelledTile]) -> None:
    (folder / "labeling-config.xml").write_bytes(CONFIG.encode())
    (folder / "README.txt").write_bytes(STEPS.encode())
    with create_json(folder / "tasks.json") as file:
        write_list(file, (_task(folder, tile) for tile in tiles))
        file.write("\n")


def _task(folder: Path, tile: LabelledTile) -> dict[str, Any]:
    tile.write_image(folder / "images")
    image = f"/data/local-files/?d=images/{quote(tile.name)}.png"
    data = {"image": image, "event": tile.event, "split": tile.split}
    if tile.is_unlabelled:
        prediction = {"model_version": "debrislab", "result": _regions(tile.mask)}
        return {"data": data, "predictions": [prediction] if prediction["result"] else []}
    answers = [_annotation(mask, PAINTER_FIELD, name) for name, mask in sorted(tile.answers.items())]
    return {"data": data, "annotations": [*answers, _annotation(tile.mask, MERGED_FIELD, "debrislab")]}


def _regions(mask: Mask) -> list[dict[str, Any]]:
    return [
        {
            "id": f"class{value}",
            "from_name": "debris",
            "to_name": "image",
            "type": "brushlabels",
            "original_width": mask.shape[1],
            "original_height": mask.shape[0],
            "image_rotation": 0,
            "value": {
                "format": "rle",
                "rle": list(encode_brush(region)),
                "brushlabels": [CLASS_NAMES[value]],
            },
        }
        for value in PAINTED
        if (region := mask == value).any()
    ]


def _annotation(mask: Mask, field: str, name: str) -> dict[str, Any]:
    who = {"id": field, "from_name": field, "to_name": "image", "type": "textarea", "value": {"text": [name]}}
    return {"result": [*_regions(mask), who], "was_cancelled": False, "ground_truth": field == MERGED_FIELD}
