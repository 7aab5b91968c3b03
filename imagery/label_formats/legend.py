"""Which class a name, a colour or a pixel value stands for."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from consensus.classes import DEBRIS_CLASSES, NO_DATA, NO_DEBRIS
from consensus.errors import DebrislabError
from imagery.label_formats.wording import printable

CLASS_NAMES = {
    NO_DEBRIS: "no debris",
    **{debris.value: debris.name.lower() for debris in DEBRIS_CLASSES},
    NO_DATA: "no data",
}
MEANINGS: dict[str, int | None] = {
    "none": NO_DEBRIS,
    **{debris.key: debris.value for debris in DEBRIS_CLASSES},
    "no-data": NO_DATA,
    "ignore": None,
}
"""What a name can be mapped to. None is as if it had not been drawn."""
WHITE = "white"
"""The 255 of a mask that holds no class value to tell what it is."""

_WORDINGS = ("{}", "{} density", "{} debris", "debris {}", "{} density debris", "debris {} density")
_PROMPT_WORDING = "debris at {} density"


class UnknownClasses(DebrislabError):
    def __init__(self, names: list[str], because: str | None = None) -> None:
        super().__init__(f"It holds unknown classes: {', '.join(names)}.")
        self.names, self.because = names, because


def class_key(name: str) -> str:
    """The same whatever the case, spacing or hyphens, and for both ways to write a colour.

    >>> [class_key(name) for name in (" Low-Density", "LOW_density", "255, 0, 0", "#FF0000", "-1")]
    ['lowdensity', 'lowdensity', '#ff0000', '#ff0000', '-1']
    """
    name = unicodedata.normalize("NFKC", name).casefold().strip()
    if channels := re.fullmatch(r"([0-9]{1,3}) *, *([0-9]{1,3}) *, *([0-9]{1,3})", name):
        return "#" + "".join(f"{int(channel):02x}" for channel in channels.groups())
    return name if re.fullmatch(r"-[0-9]+", name) else re.sub(r"[\s_\-\u2010-\u2015]", "", name)


_KNOWN: dict[str, int | None] = {
    **dict.fromkeys(("none", "nodebris", "background"), NO_DEBRIS),
    **{
        class_key(wording.format(debris.key)): debris.value
        for debris in DEBRIS_CLASSES
        for wording in (*_WORDINGS, _PROMPT_WORDING)
    },
    "nodata": NO_DATA,
}


class Legend:
    def __init__(self, mapped: Mapping[str, str]) -> None:
        """`mapped` is the user's: from a name, colour or value to one of MEANINGS. It overrules all else."""
        self._mapped = {class_key(printable(name)): _meaning(name, word) for name, word in mapped.items()}
        self.met: dict[str, int | None] = {}
        """What each name has been read as."""

    def is_mapped(self, name: str) -> bool:
        return class_key(name) in self._mapped

    def classes_of(
        self, names: Iterable[str], usual: Mapping[str, int] | None = None
    ) -> dict[str, int | None]:
        """`usual` holds further names that the format gives a meaning. Raises `UnknownClasses`."""
        classes, unknown = {}, []
        for name in dict.fromkeys(names):
            shown = printable(name)
            key = class_key(shown)
            if key in self._mapped:
                classes[name] = self.met[shown] = self._mapped[key]
            elif usual and name in usual:
                classes[name] = self.met[shown] = usual[name]
            elif key in _KNOWN:
                classes[name] = self.met[shown] = _KNOWN[key]
            else:
                unknown.append(shown)
        if unknown:
            raise UnknownClasses(unknown)
        return classes


def _meaning(name: str, word: str) -> int | None:
    meanings = _KNOWN | {"ignore": None}
    if class_key(word) not in meanings:
        raise DebrislabError(f"{name!r} cannot be mapped to {word!r}. Choose one of: {', '.join(MEANINGS)}.")
    return meanings[class_key(word)]
