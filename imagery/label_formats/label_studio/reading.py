"""Label Studio's tasks: which image each is of, and who answered."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import unquote

from pydantic import AliasChoices, BaseModel, Field

from imagery.label_formats.files import LabelFile
from imagery.label_formats.folders import LabelPlace
from imagery.label_formats.image_names import IMAGE_SUFFIX, image_folders, image_name
from imagery.label_formats.interface import Frame, Label, Reading
from imagery.label_formats.json_records import ListOf, read_records, shaped
from imagery.label_formats.label_studio.regions import Result, draw_results
from imagery.label_formats.label_studio.writing import MERGED_FIELD, PAINTER_FIELD
from imagery.label_formats.wording import printable

_HOST = re.compile(r"\A\w+://[^/]*")
EXPORT = "these Label Studio tasks"
WHAT = "a task as Label Studio exports it in JSON, which differs from JSON-MIN"


class _Member(BaseModel):
    id: int | None = None
    email: str | None = None
    first_name: str | None = None
    last_name: str | None = None


class _Annotation(BaseModel):
    result: ListOf[Result] = []
    completed_by: int | str | _Member | None = None
    was_cancelled: bool | None = False
    ground_truth: bool | None = False

    def text_in(self, field: str) -> str:
        return " ".join(text for r in self.result if r.from_name == field for text in r.words("text")).strip()


class _Task(BaseModel):
    data: dict[str, Any]
    annotations: ListOf[_Annotation] = Field(
        default=[], validation_alias=AliasChoices("annotations", "completions")
    )
    file_upload: Any = None


def read(reading: Reading) -> Iterator[Label]:
    return reading.each(reading.having([".json"]), _read_file)


def _read_file(file: LabelFile, reading: Reading) -> Iterator[Label]:
    for number, (_, record) in enumerate(read_records(file), start=1):
        task = shaped(_Task, record, WHAT)
        answered = [annotation for annotation in task.annotations if not annotation.was_cancelled]
        reading.notes["Cancelled annotations, left out"] += len(task.annotations) - len(answered)
        reading.notes["Tasks that nobody has answered, left out"] += not answered
        if not (paths := _image_paths(task)) and answered:
            fault = f"Task {number} does not name one image. Put its address in data.image."
            reading.problems.append(f"{file}: {fault}")
            continue
        names = tuple(dict.fromkeys(map(image_name, paths)))
        for annotation in answered:
            person, is_merged = _person(annotation), bool(annotation.text_in(MERGED_FIELD))
            yield Label(
                f"{file}, task {number} ({printable(names[-1])})",
                names,
                partial(draw_results, annotation.result, reading.legend),
                person=None if is_merged else person,
                is_answer=not is_merged,
                is_final=is_merged or bool(annotation.ground_truth),
                place=LabelPlace.of(image_folders(paths[0]), file),
                frame=Frame(EXPORT, printable(names[-1]), bool(annotation.result)),
            )


def _image_paths(task: _Task) -> list[str]:
    paths = {key: _path_in(value) for key, value in task.data.items() if isinstance(value, str)}
    images = [paths["image"]] if "image" in paths else list(filter(IMAGE_SUFFIX.search, paths.values()))
    images = images if len(images) == 1 else []
    if isinstance(task.file_upload, str) and IMAGE_SUFFIX.search(task.file_upload):
        images.append(task.file_upload)
    return images


def _path_in(address: str) -> str:
    """Stored files are served as ?d=PATH or ?filepath=PATH. Other addresses may end in a signature."""
    path, _, query = address.partition("?")
    key, _, served = query.partition("=")
    return unquote(served if key in ("d", "filepath") else _HOST.sub("", path))


def _person(annotation: _Annotation) -> str | None:
    if name := annotation.text_in(PAINTER_FIELD):
        return name
    who = annotation.completed_by
    if isinstance(who, _Member):
        who = who.email or f"{who.first_name or ''} {who.last_name or ''}".strip() or who.id
    return f"Label Studio user {who}" if isinstance(who, int) else who or None
