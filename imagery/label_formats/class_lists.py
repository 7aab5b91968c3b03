"""Files beside masks that say what their values or colours mean, as labeling tools write them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from consensus.classes import HIGH, LOW, NO_DATA, NO_DEBRIS
from consensus.errors import DebrislabError
from imagery.files.text_files import decode_text
from imagery.label_formats import limits
from imagery.label_formats.files import LabelFile, on_disk
from imagery.label_formats.legend import Legend, UnknownClasses, class_key
from imagery.label_formats.wording import printable

CLASS_LIST_NAME = re.compile(
    r"_?(class(es|[_-]?(names|list|dict|map))|label(s|[_-]?(names|map|colou?rs))|id2label|label2id)"
    r"\.(txt|csv|json)",
    re.IGNORECASE,
)
MASK_FOLDERS = ("masks", "SegmentationClass")
_SHARED_NAMES = ("labels.csv", "labels.json")
"""These hold labels far more often than classes."""
_BACKGROUNDS = ("bg", "unlabeled", "unlabelled")
_VOIDS = ("ignore", "void")
_COLOUR = re.compile(
    r"(?<![^\s,;:=])(#[0-9a-fA-F]{6}|[0-9]{1,3}(?:[ ,;\t]+[0-9]{1,3}){2})(?=[\s,;:]*$|[\s,;:]+[^\s,;:0-9])"
)
_NUMBER_FIRST = re.compile(r"(?P<value>-?[0-9]{1,9})(?:\.0)?[\s,;:=.)]+(?P<name>.+)")
_NAME_FIRST = re.compile(r"(?P<name>.+?)[\s,;:=]{1,20}(?P<value>-?[0-9]{1,9})")
_HEADER = re.compile(
    r"((pixel|value|class|label|category|name|id|index|colou?r|hex|rgb|[rgb]|red|green|blue)(e?s)?(\Z|[\W_]+))+",
    re.IGNORECASE,
)
_SEPARATORS = " \t,;:="
MAX_LINE = 300
MAX_HEADING_LINES = 4


@dataclass(frozen=True)
class ClassList:
    source: str = field(compare=False)
    by_value: dict[int, str]
    by_colour: dict[str, str]
    is_by_line: bool = False
    """It gives no numbers, so its first line is 0."""

    @property
    def usual(self) -> dict[str, int]:
        """The classes of names that only such lists use."""
        names = [*self.by_value.values(), *self.by_colour.values()]
        first = self.by_value.get(0, "")
        voids = {name: NO_DATA for name in names if class_key(name) in _VOIDS and name != first}
        return voids | {name: NO_DEBRIS for name in names if class_key(name) in _BACKGROUNDS}

    def doubt(self, legend: Legend) -> str | None:
        """Why its values cannot be believed.

        Its first line may be a title. And many tools list only what can be drawn, and count from 1.
        """
        if not self.is_by_line:
            return None
        meanings: dict[str, int | None] = {}
        for name in self.by_value.values():
            try:
                meanings |= legend.classes_of([name], self.usual)
            except UnknownClasses:
                continue
        first = self.by_value[0]
        has_background = any(meaning == NO_DEBRIS for name, meaning in meanings.items() if name != first)
        # People map a title to nothing, to be rid of it.
        is_dismissed = legend.is_mapped(first) and not meanings[first] and has_background
        if is_dismissed or first not in meanings:
            return (
                f"The first line of {self.source}, {printable(first)!r}, may be a title or the class 0. "
                "Remove a title, or start each line with its value."
            )
        if meanings[first] in (LOW, HIGH) and not has_background:
            return (
                f"{self.source} lists no background, so its first line may be 0 or 1. "
                "If it is 1, add a line 'background' above it."
            )
        return None


def is_class_list(name: str) -> bool:
    return bool(CLASS_LIST_NAME.fullmatch(name)) and name.lower() not in _SHARED_NAMES


def class_lists_in(folder: Path) -> list[LabelFile]:
    try:
        paths = sorted(path for path in folder.iterdir() if is_class_list(path.name) and path.is_file())
    except OSError:  # A folder around the one that was given need not be the user's to read.
        return []
    return [on_disk(path, PurePosixPath(folder.name, path.name)) for path in paths]


class ClassLists:
    """A mask goes by the nearest list in or above its folder, or else by one that was given on its own."""

    def __init__(self, files: Iterable[LabelFile]) -> None:
        self._files: dict[tuple[Path | None, PurePosixPath], list[LabelFile]] = defaultdict(list)
        self._given: list[LabelFile] = []
        for file in files:
            if is_class_list(file.path.name):
                inner = file.path.parent
                (self._files[file.given_in, inner] if inner.name else self._given).append(file)
        self._nearest = cache(self._find)

    def of(self, mask: LabelFile) -> ClassList | None:
        return self._nearest(mask.given_in, mask.path.parent)

    def _find(self, given_in: Path | None, folder: PurePosixPath) -> ClassList | None:
        inside = (self._files.get((given_in, inner)) for inner in (folder, *folder.parents))
        files = next(filter(None, inside), self._given)
        return read_class_lists(files or (_lists_around(given_in, folder) if given_in else []))


def _lists_around(given_in: Path, folder: PurePosixPath) -> list[LabelFile]:
    """Where only the masks of an export were given. A whole export has nothing to do with its neighbours."""
    if not folder.parts:
        return class_lists_in(given_in) or class_lists_in(given_in.parent)
    given, *inner = folder.parts
    is_part = not inner or (given in MASK_FOLDERS and inner[0] not in MASK_FOLDERS)
    return class_lists_in(given_in) if is_part and (given_in / given).is_dir() else []


def read_class_lists(files: Iterable[LabelFile]) -> ClassList | None:
    """Of one folder, where they must not contradict each other."""
    merged: ClassList | None = None
    for file in files:
        try:
            found = _parse(str(file), file.path, decode_text(file.read(limits.MAX_LABEL_MAP_BYTES)))
        except DebrislabError as error:
            raise DebrislabError(f"{file}, which should list the classes: {error}") from error
        if merged is None:
            merged = found
        elif _differ(merged.by_value, found.by_value) or _differ(merged.by_colour, found.by_colour):
            raise DebrislabError(f"{merged.source} and {file} list the classes differently. Remove one.")
        else:
            values, colours = merged.by_value | found.by_value, merged.by_colour | found.by_colour
            merged = ClassList(merged.source, values, colours, merged.is_by_line and found.is_by_line)
    return merged


def _differ(one: Mapping[Any, str], other: Mapping[Any, str]) -> bool:
    return any(class_key(one[key]) != class_key(other[key]) for key in one.keys() & other.keys())


def _parse(source: str, path: PurePosixPath, text: str) -> ClassList:
    given = _json_lines(text) if path.suffix.lower() == ".json" else text.replace('"', "").splitlines()
    lines = [line for line in map(str.strip, given) if line.strip(_SEPARATORS) and not _is_comment(line)]
    if any(len(line) > MAX_LINE for line in lines):
        raise DebrislabError(f"A line has over {MAX_LINE} letters. Correct it, or remove it.")
    del lines[: _lines_above_the_classes(lines)]
    if not lines:
        raise DebrislabError("It names none. Correct it, or remove it.")
    names, colours = zip(*map(_without_colour, lines), strict=True)
    numbered = list(
        filter(None, (_NUMBER_FIRST.fullmatch(one) or _NAME_FIRST.fullmatch(one) for one in names))
    )
    # Otherwise a number is part of a name, as in "level 1".
    is_numbered = len(numbered) == len(names) == len({one["name"] for one in numbered})
    by_value = {int(one["value"]): one["name"] for one in numbered} if is_numbered else dict(enumerate(names))
    given_colours = list(filter(None, colours))
    if len(by_value) < len(names) or len(set(given_colours)) < len(given_colours):
        raise DebrislabError("It gives one value or colour to several. Give each its own.")
    by_colour = {colour: name for colour, name in zip(colours, by_value.values(), strict=True) if colour}
    return ClassList(source, by_value, by_colour, is_by_line=not is_numbered)


def _lines_above_the_classes(lines: list[str]) -> int:
    """A header with any title above it, or the __ignore__ that LabelMe counts as -1."""
    for count, line in enumerate(lines[:MAX_HEADING_LINES], start=1):
        is_header = _HEADER.fullmatch(line) and (count == 1 or re.search("[,;\t]", line))
        heads_numbers = not _NUMBER_FIRST.fullmatch(line) and all(map(_NUMBER_FIRST.fullmatch, lines[count:]))
        if is_header or (heads_numbers and lines[count:] and not _COLOUR.search(line)):
            return count
    return int(lines[:1] == ["__ignore__"])


def _is_comment(line: str) -> bool:
    return line.startswith("#") and not _COLOUR.match(line)


def _without_colour(line: str) -> tuple[str, str | None]:
    """
    >>> [_without_colour(line) for line in ("high:255,0,0::", "255 0 0 high", "1,high,#FF0000", "high")]
    [('high', '#ff0000'), ('high', '#ff0000'), ('1,high', '#ff0000'), ('high', None)]
    """
    if not (found := _COLOUR.search(line)):
        return line.strip(_SEPARATORS), None
    rest = " ".join(part.strip(_SEPARATORS) for part in (line[: found.start()], line[found.end() :]))
    return rest.strip(), class_key(re.sub(r"[ ,;\t]+", ",", found[1]))


def _json_lines(text: str) -> Iterator[str]:
    """Of a list of names, or an object from values to names or from names to values."""
    try:
        content = json.loads(text)
    except (ValueError, RecursionError):
        content = None
    if isinstance(content, list) and all(isinstance(name, str) for name in content):
        yield from content
    elif isinstance(content, dict) and all(isinstance(one, str | int) for one in content.values()):
        yield from (f"{key}: {one}" for key, one in content.items())
    else:
        raise DebrislabError(
            "It is no list of names, nor pairs of a value and a name. Correct it, or remove it."
        )
