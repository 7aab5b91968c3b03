"""What the folders in a label's path say about which image it is for."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from imagery.label_formats.files import LabelFile

NEAREST = 3
"""Folders further out than this many are a computer's, and not a survey's."""

_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.\w+)\Z")
_OF_ANY_IMAGE = re.compile(
    r"(im(a?ge?s?|agery)|(jpeg|png)images|photos?|pictures|dcim|originals?|raw|rgb|tiles?|frames|masks?|labels?"
    r"|annotations?|segmentation(class)?|data(set)?|default|files|media|uploads?|localfiles|tmp|temp)?"
)
_OF_THE_WORK = re.compile(
    r"(<split>|<number>|<letter>|to|do|done|new|final|my|label(l?ed|l?ing|s|me)?|masks?|annotat(ed|ions?|ors?)"
    r"|exports?|out(put)?|batch|job|task|round|project|cvat|voc|coco|desktop|downloads|documents)+"
)
_DRIVE_OR_BATCH = re.compile(r"[a-z]:|[0-9]{4}-[0-9]{2}-[0-9]{2}-[0-9a-f]{8}")
_CAMERA_NAME = re.compile(r"(?=.*[a-z_])\w{4}[0-9]{4}|(frame|img|image)[_-]?[0-9]+", re.IGNORECASE)
"""Cameras number their photos from 1 on each card, as in DJI_0001 and DSC01234."""
_CARD_FOLDER = re.compile(r"[0-9]{3}\w{5}")
_START_OF_A_COMPUTER = re.compile(r"|\.\.|[A-Za-z]:|Users|home")
_SAME_WORD = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
_SERIES = {
    **dict.fromkeys(("train", "val", "test"), "<split>"),
    **dict.fromkeys(("pre", "post", "before", "after"), "<moment>"),
    **dict.fromkeys(("north", "south", "east", "west"), "<side>"),
}


@dataclass(frozen=True)
class Folder:
    name: str
    key: str
    """The same whatever the case, separators and leading zeros."""
    series: str
    """The same for flight1 and flight2, for two dates, and for train and test."""

    @classmethod
    def named(cls, name: str) -> Self:
        """
        >>> one, same, next_one = map(Folder.named, ("flight1", "Flight 01.zip", "flight_2"))
        >>> one.key == same.key != next_one.key, one.series == next_one.series
        (True, True)
        """
        text = _ARCHIVE.sub("", unicodedata.normalize("NFC", name).casefold())
        text = re.sub(r"(?<![0-9])([0-9]{4})[-_.]([0-9]{2})[-_.]([0-9]{2})(?![0-9])", r"\1\2\3", text)
        words = [
            _SAME_WORD.get(word, word.lstrip("0") or "0") for word in re.findall(r"[0-9]+|[^\W0-9_]+", text)
        ]
        return cls(name, "".join(words), "".join(map(_series_of, words)))


def _series_of(word: str) -> str:
    if word.isdecimal():
        return "<number>" if len(word) < 4 else "<date>"
    return "<letter>" if len(word) == 1 else _SERIES.get(word, word)


def telling(names: Iterable[str]) -> list[Folder]:
    """Without those that any image or label may lie in.

    >>> [folder.name for folder in telling(["C:", "Ian", "..", "flight2", "images"])]
    ['Ian', 'flight2']
    """
    folders = (Folder.named(name) for name in names if not _DRIVE_OR_BATCH.fullmatch(name.lower()))
    return [folder for folder in folders if not _OF_ANY_IMAGE.fullmatch(folder.key)]


@dataclass(frozen=True)
class ImagePlace:
    """Where an image was ingested from."""

    folders: Sequence[Folder]
    groups: Sequence[Folder]
    """Its flight and its event, which people name folders after."""

    @property
    def keys(self) -> set[str]:
        return {folder.key for folder in (*self.folders, *self.groups)}

    @property
    def own_keys(self) -> set[str]:
        return {folder.key for folder in (*self.folders[-1:], *self.groups)}


Home = tuple[Path | None, tuple[str, ...]]


def home_of(file: LabelFile, image_folders: Sequence[str] = ()) -> Home:
    """The same for a label and for the picture that came with it."""
    return file.given_in, tuple(folder.key for folder in telling([*file.path.parent.parts, *image_folders]))


@dataclass(frozen=True)
class LabelPlace:
    folders: Sequence[Folder] = ()
    """Those that a label gives for its image, or else those that it lies in, which may be anyone's."""
    of_the_survey: Sequence[Folder] = ()
    """Those of them that it gives for its image, and that would have been copied with it."""
    sorted_into: Folder | None = None
    """The one that it gives for its image, or else the subfolder that it has in what was given."""
    file: LabelFile | None = None
    home: Home = (None, ())

    @classmethod
    def of(cls, image_folders: Sequence[str], file: LabelFile) -> Self:
        home = home_of(file, image_folders)
        if not (stated := telling(image_folders)[-NEAREST:]):
            given = {folder.key for folder in telling(file.path.parts[:1])}
            inner = (folder for folder in telling(file.path.parent.parts[::-1]) if folder.key not in given)
            return cls(telling(file.folders)[-NEAREST:], (), next(inner, None), file, home)
        copied = stated
        if _START_OF_A_COMPUTER.fullmatch(image_folders[0]):
            copied = stated[-2:] if _CARD_FOLDER.fullmatch(stated[-1].name) else stated[-1:]
        return cls(stated, copied, stated[-1], file, home)

    def strange_to(self, image: ImagePlace) -> Folder | None:
        """Its folder, if that may be another place than the image's, and is not just a step of the work."""
        folder = self.sorted_into
        is_known = not folder or folder.key in image.keys or _OF_THE_WORK.fullmatch(folder.series)
        return folder if image.folders and not is_known else None

    def confirms(self, image: ImagePlace) -> bool:
        return self.folders[-1].key in image.keys

    def against(self, image: ImagePlace, name: str) -> Folder | None:
        """The folder which shows that the label is for another image of this name.

        Images are moved and copied, so a folder that merely differs counts only where a camera named them.
        """
        keys = {folder.key for folder in self.folders}
        series = {one.series for one in (*image.folders[-NEAREST:], *image.groups) if one.key not in keys}
        binding = self.of_the_survey if _CAMERA_NAME.fullmatch(name) else ()
        strange = (folder for folder in reversed(self.folders) if folder.key not in image.keys)
        return next((folder for folder in strange if folder.series in series or folder in binding), None)

    def singles_out(self, image: ImagePlace, rivals: Sequence[ImagePlace]) -> bool:
        """Whether it names this image's own folder, flight or event, and fits it better than any rival."""
        named = {folder.key for folder in self.folders}
        shared = named & image.keys
        return bool(named & image.own_keys) and all(shared > named & rival.keys for rival in rivals)
