"""Knowing a picture again after it was re-saved, recompressed, resized or brightened."""

from typing import Generic, TypeVar

import numpy as np
from PIL import Image

from imagery.images import Picture

SIDE = 16
LEAST_CONTRAST = 0.75
"""In grey levels. Fainter spots come and go with compression."""
LEAST_SPOTS = 48
"""Open water, or a blank corner, says nothing of where it was taken."""
LEAST_SHARED = 0.85
"""Unrelated pictures share half of their spots at most, and a little more by chance."""
WORDS = 2 * SIDE**2 // 64

Owner = TypeVar("Owner")


def likeness(picture: Picture) -> bytes:
    """Which spots of a thumbnail are lighter than those around them, and which are darker."""
    grey = Image.fromarray(picture.pixels).convert("F")
    small = np.asarray(grey.resize((SIDE + 2, SIDE + 2), Image.Resampling.BOX))
    around = (small[:-2, 1:-1] + small[2:, 1:-1] + small[1:-1, :-2] + small[1:-1, 2:]) / 4
    lift = small[1:-1, 1:-1] - around
    return np.packbits([lift > LEAST_CONTRAST, lift < -LEAST_CONTRAST]).tobytes()


def is_telling(bits: bytes) -> bool:
    return int.from_bytes(bits).bit_count() >= LEAST_SPOTS


class Likenesses(Generic[Owner]):
    """Pictures to compare others with."""

    def __init__(self) -> None:
        self._owners: list[Owner] = []
        self._words = np.empty((WORDS + 1, 64), np.uint64)  # The last row counts each picture's spots.

    def __bool__(self) -> bool:
        return bool(self._owners)

    def add(self, bits: bytes, owner: Owner) -> None:
        if not is_telling(bits):
            return
        if len(self._owners) == self._words.shape[1]:
            self._words = np.hstack([self._words, self._words])
        words = np.frombuffer(bits, np.uint64)
        self._words[:, len(self._owners)] = np.append(words, np.bitwise_count(words).sum(dtype=np.uint64))
        self._owners.append(owner)

    def find(self, bits: bytes) -> Owner | None:
        """The owner of the nearest picture, if that shows the same."""
        if not (self._owners and is_telling(bits)):
            return None
        words, known = np.frombuffer(bits, np.uint64), self._words[:, : len(self._owners)]
        both = np.bitwise_count(known[:WORDS] & words[:, None]).sum(axis=0)
        shared = 2 * both / (known[WORDS] + np.bitwise_count(words).sum())
        return self._owners[shared.argmax()] if shared.max() >= LEAST_SHARED else None
