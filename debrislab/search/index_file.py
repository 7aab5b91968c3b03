"""Each picture's looks, in one file of the project's cache that is only ever added to or replaced.

A line of JSON says what made them. Records of one size follow, so a reader needs no lock: it takes those
that are whole when it opens the file. They are keyed by the picture, so no change to a tile makes one wrong.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, PositiveInt

from consensus.selection import Floats
from db.schema.tables import Tile
from db.tiles.survey import Keys, picture_key
from imagery.files.atomic import remove_abandoned, whole_file

Rows = NDArray[np.intp]

ROWS_AT_ONCE = 256
"""They fit a processor's cache."""
LONGEST_HEADER = 4096
ABSENT = -1


def keys_of(tiles: Iterable[Tile]) -> Keys:
    return np.fromiter((picture_key(tile.content_hash) for tile in tiles), np.uint64)


class Header(BaseModel):
    made_by: str = ""
    """Looks that different encoders made can't be compared."""
    shape: tuple[PositiveInt, PositiveInt] = (1, 1)

    @property
    def record(self) -> np.dtype[Any]:
        """A byte a number finds as much debris as two do."""
        return np.dtype([("steps", "i1", self.shape), ("step", "<f4", (self.shape[0], 1)), ("key", "<u8")])


class IndexView:
    """The index as it was when it was opened. One that is missing or unreadable is empty."""

    def __init__(self, file: BinaryIO | None) -> None:
        self._file, self.header, self.size, self.start = file, Header(), 0, 0
        if file:
            try:
                self.header = Header.model_validate_json(file.readline(LONGEST_HEADER))
            except ValueError:
                return
            self.start = file.tell()
            self.size = (os.fstat(file.fileno()).st_size - self.start) // self.header.record.itemsize

    @cached_property
    def keys(self) -> Keys:
        return np.concatenate([np.empty(0, np.uint64), *(chunk["key"].copy() for chunk in self.records())])

    def rows_of(self, keys: Keys) -> Rows:
        """`ABSENT` for a picture that is not in the index."""
        if not self.size:
            return np.full(len(keys), ABSENT)
        rows = self._order[np.searchsorted(self.keys, keys, sorter=self._order).clip(max=self.size - 1)]
        return np.where(self.keys[rows] == keys, rows, ABSENT)

    def looks(self, rows: Rows) -> Floats:
        none = np.empty(0, self.header.record)
        return _unpacked(np.concatenate([none, *(self._read(row, 1) for row in rows.tolist())]))

    def all_looks(self) -> Iterator[Floats]:
        return map(_unpacked, self.records())

    def sample(self, count: int) -> Floats:
        return self.looks(np.arange(0, self.size, max(self.size // count, 1)))

    def records(self) -> Iterator[NDArray[Any]]:
        for row in range(0, self.size, ROWS_AT_ONCE):
            yield self._read(row, min(ROWS_AT_ONCE, self.size - row))

    @cached_property
    def _order(self) -> Rows:
        return np.argsort(self.keys)

    def _read(self, row: int, count: int) -> NDArray[Any]:
        assert self._file
        self._file.seek(self.start + row * self._record.itemsize)
        return np.frombuffer(self._file.read(count * self._record.itemsize), self._record)

    @cached_property
    def _record(self) -> np.dtype[Any]:
        return self.header.record


def _unpacked(records: NDArray[Any]) -> Floats:
    looks: Floats = records["steps"].astype(np.float32)
    looks *= records["step"]
    return looks


class IndexFile:
    """One process at a time may write."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def open(self) -> Iterator[IndexView]:
        try:
            file = self.path.open("rb")
        except FileNotFoundError:
            yield IndexView(None)
            return
        with file:
            yield IndexView(file)

    def size(self) -> int:
        with self.open() as view:
            return view.size

    def add(self, made_by: str, keys: Keys, looks: Floats) -> None:
        """The first looks from another encoder start the index anew."""
        header, looks = Header(made_by=made_by, shape=looks.shape[1:]), np.nan_to_num(looks)
        records = np.empty(len(looks), header.record)
        records["key"] = keys
        records["step"] = np.maximum(np.abs(looks).max(axis=-1, keepdims=True), 1e-9) / 127
        records["steps"] = np.rint(looks / records["step"])
        with self.open() as view:
            goes_on, end = view.header == header, view.start + view.size * records.itemsize
        if goes_on:
            with self.path.open("r+b") as file:
                file.seek(end)  # Over any part of a record that a killed writer left.
                file.write(records.tobytes())
        else:
            with self._replaced(header) as file:
                file.write(records.tobytes())

    def keep_only(self, keys: Keys) -> None:
        with self.open() as view:
            header, wanted = view.header, np.isin(view.keys, keys)
        with self._replaced(header) as file, self.open() as view:
            for number, chunk in enumerate(view.records()):
                file.write(chunk[wanted[number * ROWS_AT_ONCE :][: len(chunk)]].tobytes())

    @contextmanager
    def _replaced(self, header: Header) -> Iterator[BinaryIO]:
        remove_abandoned(self.path.parent)
        with whole_file(self.path) as partial, partial.open("wb") as file:
            file.write(f"{header.model_dump_json()}\n".encode())
            yield file
