"""The name of a label's image, and what labeling tools make of a name on upload."""

import re
import unicodedata

IMAGE_SUFFIX = re.compile(r"\.(png|jpe?g|tiff?|bmp|gif|webp|jp2)\Z", re.IGNORECASE)
_DATE = r"(19|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])"
_LABEL_STUDIO_PREFIX = re.compile(rf"\A(?!{_DATE})[0-9a-f]{{8}}(-|__)")
_ROBOFLOW_ENDING = re.compile(r"_(png|jpe?g|tiff?|bmp|webp)\.rf\.[0-9A-Za-z]{20,32}\Z", re.IGNORECASE)
_SHORTENED = re.compile(r"(?P<start>.{64,70})_[0-9A-Za-z]{7}")
"""Label Studio cuts an upload's path to 100 letters, the last of them random."""
MOST_RENAMINGS = 4


def image_name(path: str) -> str:
    r"""
    >>> image_name(r"..\images\roof.2.JPG"), image_name("roof.2")
    ('roof.2', 'roof.2')
    """
    return IMAGE_SUFFIX.sub("", path.replace("\\", "/").rpartition("/")[2])


def image_folders(path: str) -> tuple[str, ...]:
    r"""None for an upload, which lies in the tool's own folders.

    >>> image_folders(r"Ian\flight2\roof.JPG"), image_folders("/data/upload/3/e97d4735-roof.png")
    (('Ian', 'flight2'), ())
    """
    *folders, name = path.replace("\\", "/").split("/")
    is_upload = folders[-2:-1] == ["upload"] or _LABEL_STUDIO_PREFIX.match(name)
    return () if is_upload else tuple(folders[-20:])


def names_before_upload(name: str) -> list[str]:
    """Without what each upload added to it, the latest first.

    A date is no such prefix: without it, the name would be that of another flight's image.

    >>> [names_before_upload(name) for name in ("20220930-roof", "20229930-roof", "0a1b2c3d__e97d4735-roof")]
    [[], ['roof'], ['e97d4735-roof', 'roof']]
    """
    names = [name]
    for added in (_ROBOFLOW_ENDING, _LABEL_STUDIO_PREFIX) * MOST_RENAMINGS:
        names.append(added.sub("", names[-1]))
    return list(dict.fromkeys(names))[1:]


def start_of_shortened(name: str) -> str | None:
    """What is left of a long name, given as it was before the upload's prefix."""
    shortened = _SHORTENED.fullmatch(name)
    return shortened["start"] if shortened else None


def as_uploaded(name: str, *, from_mac: bool = False) -> str:
    """As Label Studio's web framework keeps a name, in lower case. A Mac sends accents apart, and they go.

    >>> as_uploaded("Pine Island (2)"), as_uploaded("Año #7.b"), as_uploaded("Año", from_mac=True)
    ('pine_island_2', 'año_7.b', 'ano')
    """
    sent = unicodedata.normalize("NFD" if from_mac else "NFC", name).strip().replace(" ", "_")
    return unicodedata.normalize("NFC", re.sub(r"[^-\w.]", "", sent)).casefold()


def is_as_uploaded(name: str) -> bool:
    """Whether `name` can be what an upload left. If not, "roof (1)" must not be taken for roof_1."""
    return bool(re.fullmatch(r"[-\w.]*", name))
