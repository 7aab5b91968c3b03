"""Knowing a picture again after it was recompressed, brightened, turned, mirrored, and cropped or resized.

A few landmarks of each picture are indexed. One that another picture has too tells how the two would lie
on each other, and the rest confirm it or not. `benchmarks/copies.py` tries this on real imagery.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from imagery.images import Picture
from imagery.landmarks import LANDMARK, TURNS, Landmarks, Places, View

THUMBNAIL = (96, 96)
KEY_BITS = 32
"""The highest of a landmark's bits, by which it is looked up."""
DOUBTFUL_BITS = 3
"""Of a key, which are tried both ways."""
MOST_BITS_APART = 9
LEAST_LANDMARKS, LEAST_AGREEING = 3, 0.5
"""A share of those in the common part, so that a logo or a time stamp makes no two pictures alike."""
LEAST_OVERLAP = 0.2
"""Of the smaller picture. A crop can be quartered by the pieces that a large image is cut into."""
MOST_OF_A_KEY, MOST_TRIED = 8, 32
"""They bound a search among any number of pictures that are alike."""

_HEADER = np.dtype([("shape", "<i2", 2), ("count", "<u4")])
_LOW_BITS = 2 ** (64 - KEY_BITS) - 1
_FLIPS = np.array(list(product((0, 1), repeat=DOUBTFUL_BITS)), np.uint64)

Owner = TypeVar("Owner")


class Likeness:
    """At the picture's own scale for crops, and as a thumbnail for resized copies."""

    def __init__(self, picture: Picture) -> None:
        grey, gaps = Image.fromarray(picture.pixels).convert("F"), Image.fromarray(~picture.valid)
        small = grey.resize(THUMBNAIL, Image.Resampling.BICUBIC)
        self.views = (
            View(np.asarray(grey), picture.valid),
            View(np.asarray(small), ~np.asarray(gaps.resize(THUMBNAIL))),
        )

    @property
    def is_telling(self) -> bool:
        """Open water, or a blank corner, says nothing of where it was taken."""
        return any(len(view.spots) >= LEAST_LANDMARKS for view in self.views)

    def to_bytes(self) -> bytes:
        """What is kept, for others to be compared with."""
        kept = ((view.shape, view.kept()) for view in self.views)
        return b"".join(
            np.array((shape, len(some)), _HEADER).tobytes() + some.tobytes() for shape, some in kept
        )


class Likenesses(Generic[Owner]):
    """Pictures to compare others with, at a cost that hardly grows with their number."""

    def __init__(self) -> None:
        self._views: list[tuple[Owner, Places, slice]] = []
        self._landmarks = bytearray()
        self._view_of = bytearray()
        self._runs: list[NDArray[np.uint64]] = []
        """Sorted, and ever shorter. An entry is a key, and below it the number of its landmark."""

    def __bool__(self) -> bool:
        return bool(self._views)

    def add(self, kept: bytes, owner: Owner) -> None:
        while kept:
            shape, count = np.frombuffer(kept, _HEADER, 1)[0].item()
            landmarks = np.frombuffer(kept, LANDMARK, count, _HEADER.itemsize)
            kept = kept[_HEADER.itemsize + landmarks.nbytes :]
            if count >= LEAST_LANDMARKS:
                self._add_view(landmarks, np.array(shape, np.intp), owner)

    def find(self, likeness: Likeness) -> list[Owner]:
        """The owners of the pictures that show the same, wholly or in part."""
        return list(dict.fromkeys(owner for view in likeness.views for owner in self._showing(view)))

    def _add_view(self, landmarks: Landmarks, shape: Places, owner: Owner) -> None:
        first = len(self._landmarks) // LANDMARK.itemsize
        self._landmarks += landmarks.tobytes()
        self._view_of += np.full(len(landmarks), len(self._views), np.uint32).tobytes()
        self._views.append((owner, shape, slice(first, first + len(landmarks))))
        run = _keys(landmarks) | np.arange(first, first + len(landmarks), dtype=np.uint64)
        while self._runs and len(self._runs[-1]) <= 4 * len(run):
            run = np.concatenate([self._runs.pop(), run])
        run.sort(kind="stable")  # Which only merges the parts that are sorted already.
        self._runs.append(run)

    def _showing(self, view: View) -> Iterator[Owner]:
        if not self._runs:
            return
        known = np.frombuffer(self._landmarks, LANDMARK)
        spots, numbers = self._with_same_key(view)
        close = _are_close(view.spots[spots], known[numbers])
        mine, theirs = view.spots[spots[close]], known[numbers[close]]
        turns = TURNS[mine["turn"]].swapaxes(1, 2) @ TURNS[theirs["turn"]]
        shifts = mine["place"] - (turns @ theirs["place"][..., None])[..., 0]
        views = np.frombuffer(self._view_of, np.uint32)[numbers[close]]
        votes = Counter(map(tuple, np.column_stack([views, turns.reshape(-1, 4), shifts]).tolist()))
        for (number, *laying), _ in votes.most_common(MOST_TRIED):
            (owner, shape, own), turn, shift = self._views[number], np.reshape(laying[:4], (2, 2)), laying[4:]
            corners = np.array([(0, 0), shape]) @ turn.T + shift
            common = np.ptp(corners.clip(0, view.shape), axis=0).prod()
            if common >= LEAST_OVERLAP * min(shape.prod(), view.shape.prod()) and _agree(
                view, known[own], known[own]["place"] @ turn.T + shift
            ):
                yield owner

    def _with_same_key(self, view: View) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Pairs of numbers: of the view's spots, and of known landmarks."""
        doubtful = view.firmness[:, :KEY_BITS].argsort(axis=1)[:, :DOUBTFUL_BITS].astype(np.uint64)
        keys = (_keys(view.spots)[:, None] ^ (np.uint64(2**63) >> doubtful) @ _FLIPS.T).ravel()
        order = keys.argsort()  # Sorted keys are found several times faster.
        keys, spots, numbers = keys[order], [], []
        for run in self._runs:
            asked, at = np.arange(len(keys)), run.searchsorted(keys)
            for _ in range(MOST_OF_A_KEY):
                is_there = (at < len(run)) & (run.take(at, mode="clip") ^ keys[asked] <= _LOW_BITS)
                asked, at = asked[is_there], at[is_there]
                spots.append(order[asked] // len(_FLIPS))
                numbers.append(run[at] & _LOW_BITS)
                if not len(at := at + 1):
                    break
        return np.concatenate(spots), np.concatenate(numbers).astype(np.intp)


def _keys(landmarks: Landmarks) -> NDArray[np.uint64]:
    keys: NDArray[np.uint64] = landmarks["bits"] & ~np.uint64(_LOW_BITS)
    return keys


def _are_close(some: Landmarks, others: Landmarks) -> NDArray[np.bool_]:
    close: NDArray[np.bool_] = np.bitwise_count(some["bits"] ^ others["bits"]) <= MOST_BITS_APART
    return close


def _agree(view: View, landmarks: Landmarks, places: Places) -> bool:
    """Whether `view` has these landmarks at those places, as far as they lie in it."""
    inside = view.has_patches(places)
    agreeing = _are_close(view.landmarks_at(places[inside])[0], landmarks[inside]).sum()
    return bool(agreeing >= max(LEAST_LANDMARKS, LEAST_AGREEING * inside.sum()))
