"""The pictures that come with labels, which show what image each was made on."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image, ImageOps

from consensus.errors import DebrislabError
from imagery.images import Picture, load_image, picture_of
from imagery.label_formats import limits
from imagery.label_formats.files import LabelFile
from imagery.label_formats.folders import LabelPlace, home_of
from imagery.label_formats.image_names import IMAGE_SUFFIX

FOLDERS = {"images", "JPEGImages"}
THUMBNAIL = (16, 16)
SAME, DIFFERENT = 0.99, 0.5
"""Correlations of thumbnails. Compression stays above the first, and retouching above the second."""


@dataclass(frozen=True)
class Beside:
    file: LabelFile

    @cached_property
    def _content(self) -> bytes:
        return self.file.read(limits.MAX_IMAGE_BYTES)

    def is_one_of(self, sha256s: Sequence[str]) -> bool:
        is_read = self.file.size <= limits.MAX_IMAGE_BYTES
        return is_read and hashlib.sha256(self._content).hexdigest() in sha256s

    def shows(self, tile: Picture) -> bool | None:
        """None where it cannot be told."""
        try:
            image = ImageOps.exif_transpose(load_image(self._content, limits.MAX_PIXELS))
            theirs = picture_of(image, str(self.file))
        except DebrislabError:
            return None
        if theirs.valid.shape != tile.valid.shape:
            return None  # The label's own size is checked, with a better message.
        if np.array_equal(theirs.pixels[tile.valid], tile.pixels[tile.valid]):
            return True
        thumbnails = np.array([_thumbnail(one, tile) for one in (theirs, tile)])
        if thumbnails.std(axis=1).min() < 1:
            return None
        alike = np.corrcoef(thumbnails)[0, 1]
        return None if DIFFERENT < alike < SAME else bool(alike >= SAME)


def _thumbnail(picture: Picture, tile: Picture) -> list[float]:
    grey = Image.fromarray(picture.pixels * tile.valid[..., None]).convert("L")
    return list(grey.resize(THUMBNAIL, Image.Resampling.BOX).tobytes())


class Pictures:
    def __init__(self, files: Sequence[LabelFile]) -> None:
        self._files = defaultdict(list)
        for file in files:
            # Elsewhere, only a JPEG is surely no mask.
            is_picture = FOLDERS.intersection(file.path.parts) or file.suffix in (".jpg", ".jpeg")
            if is_picture and IMAGE_SUFFIX.search(file.path.name):
                self._files[home_of(file), file.path.stem].append(file)

    def beside(self, place: LabelPlace, names: Sequence[str]) -> Beside | None:
        found = [file for name in names for file in self._files.get((place.home, name), ())]
        return Beside(found[0]) if len(found) == 1 and found[0] is not place.file else None
