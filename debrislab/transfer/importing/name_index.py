"""Every name that the project's images go by, for labels that do not give a tile's name exactly."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from itertools import islice, takewhile
from operator import eq

from db.engines.store import Session
from db.tiles import lookups
from db.tiles.records import full_name
from imagery.files.names import safe_file_name
from imagery.label_formats.cut_images import PART_NAME
from imagery.label_formats.image_names import as_uploaded

MOST_SUGGESTED = 3
NEIGHBOURS = 8
MOST_FITTING = 20


class NameIndex:
    """Of the tiles of some flights, and of the large images that they were cut from."""

    def __init__(self, session: Session, flight_ids: Collection[int]) -> None:
        self._tile_ids: dict[str, list[int]] = defaultdict(list)
        self._part_ids: dict[str, list[int]] = defaultdict(list)
        self._shown: dict[str, str] = {}
        for tile_id, stem, flight_id, origin, column in lookups.tile_stems(session, flight_ids):
            for name in (stem, safe_file_name(full_name(stem, flight_id, origin))):
                for key in _keys(name):
                    self._tile_ids[key].append(tile_id)
            self._shown[as_uploaded(stem)] = stem
            if column is None and (part := PART_NAME.fullmatch(stem)):
                for key in _keys(part["image"]):
                    self._part_ids[key].append(tile_id)
                self._shown[as_uploaded(part["image"])] = part["image"]

    def uploaded_as(self, name: str) -> tuple[list[int], list[int]]:
        """The ids of whole tiles, and of the parts of cut images."""
        key = as_uploaded(name)
        return self._tile_ids.get(key, []), self._part_ids.get(key, [])

    def starting_with(self, start: str) -> list[str]:
        key, keys = as_uploaded(start), self._all_keys
        onwards = (keys[index] for index in range(bisect_left(keys, key), len(keys)))
        return list(islice(takewhile(lambda other: other.startswith(key), onwards), MOST_FITTING))

    def nearest(self, name: str) -> list[str]:
        """Those that share most of their start and end with it, as after a lost prefix or a slip."""
        key = as_uploaded(name)
        near = {*_around(self._by_start, key), *(other[::-1] for other in _around(self._by_end, key[::-1]))}
        shared = {other: _shared_letters(key, other) for other in near}
        most = max(shared.values(), default=0)
        best = sorted(other for other in near if shared[other] == most > min(len(key), len(other)) / 2)
        return [self._shown[other] for other in sorted(best, key=len)[:MOST_SUGGESTED]]

    @cached_property
    def _all_keys(self) -> list[str]:
        return sorted({*self._tile_ids, *self._part_ids})

    @cached_property
    def _by_start(self) -> list[str]:
        return sorted(self._shown)

    @cached_property
    def _by_end(self) -> list[str]:
        return sorted(key[::-1] for key in self._shown)


def _keys(name: str) -> set[str]:
    return {as_uploaded(name)} if name.isascii() else {as_uploaded(name), as_uploaded(name, from_mac=True)}


def _around(keys: list[str], key: str) -> list[str]:
    index = bisect_left(keys, key)
    return keys[max(0, index - NEIGHBOURS) : index + NEIGHBOURS]


def _shared_letters(one: str, other: str) -> int:
    start, end = (len(list(takewhile(bool, map(eq, one[::step], other[::step])))) for step in (1, -1))
    return min(start + end, len(one), len(other))
