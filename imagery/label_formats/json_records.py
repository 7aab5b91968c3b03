"""Large JSON files, a record at a time."""

import io
import json
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import IO, Annotated, Any, TypeVar

import ijson
from pydantic import BaseModel, Field, ValidationError

from consensus.errors import DebrislabError
from imagery.label_formats import limits
from imagery.label_formats.files import LabelFile
from imagery.label_formats.wording import printable

TOP_LIST, REST = "[]", "{}"
CHUNK_LETTERS = 256 * 1024
BYTES_A_VALUE = 32
"""A text or a brush of this many bytes counts as much as one value does."""

Item = TypeVar("Item")
Shape = TypeVar("Shape", bound=BaseModel)
ListOf = Annotated[list[Item], Field(fail_fast=True)]
"""Its validation stops at the first fault, where a million would fill the memory."""
Events = Iterator[tuple[str, Any]]


def read_records(file: LabelFile, lists: Collection[str] = ()) -> Iterator[tuple[str, Any]]:
    """Each record, with where it stands.

    A file that is a list gives its items, at TOP_LIST. One that is an object gives the items of its members
    named in `lists`, at those names, and last itself at REST, with those lists empty.
    """
    with file.open(limits.MAX_JSON_BYTES) as stream:
        for count, record in enumerate(_records(_events(stream), lists)):
            if count >= limits.MAX_JSON_RECORDS:
                raise _over(f"{limits.MAX_JSON_RECORDS:,} records")
            yield record


def shaped(shape: type[Shape], record: Any, what: str) -> Shape:
    try:
        return shape.model_validate(record)
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        where = printable(".".join(map(str, fault["loc"])))
        cause = f"{where}: {fault['msg'].lower()}" if where else "it is no object"
        raise DebrislabError(f"This is not {what} ({cause}). Check the format, or export it again.") from None


def _over(limit: str) -> DebrislabError:
    return DebrislabError(f"It holds over {limit}, the limit. Split it up, or export it again.")


def _events(stream: IO[bytes]) -> Events:
    encoding = json.detect_encoding(stream.read(4))
    stream.seek(0)
    text, found, pending = io.TextIOWrapper(stream, encoding), ijson.sendable_list(), 0
    parser = ijson.basic_parse_coro(found, use_float=True)
    try:
        while chunk := text.read(CHUNK_LETTERS).encode():
            parser.send(chunk)
            pending = 0 if found else pending + len(chunk)
            if pending > limits.MAX_JSON_TEXT_BYTES:
                raise _over(f"{limits.MAX_JSON_TEXT_BYTES // 10**6} MB in one text")
            yield from found
            found.clear()
        parser.close()
        yield from found
    except UnicodeError as error:
        raise DebrislabError("It is not Unicode text, as JSON must be. Save it as UTF-8.") from error
    except ijson.JSONError as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise DebrislabError(
            f"It is not whole JSON ({printable(cause.splitlines()[0])}). Export it again."
        ) from error
    finally:
        text.close()


def _records(events: Events, lists: Collection[str]) -> Iterator[tuple[str, Any]]:
    for top, _ in events:
        if top == "start_array":
            yield from _items(events, TOP_LIST)
        elif top == "start_map":
            rest: dict[str, Any] = {}
            builder = _Builder(events)
            for event, key in events:
                if event == "end_map":
                    break
                start = next(events)
                if key in lists and start[0] == "start_array":
                    rest[key] = []
                    yield from _items(events, key)
                else:
                    builder.spend(len(key))
                    rest[key] = builder.value(*start)
            yield REST, rest
        else:
            raise DebrislabError("It holds a single value, and no labels. Check the file.")


def _items(events: Events, where: str) -> Iterator[tuple[str, Any]]:
    for event, value in events:
        if event == "end_array":
            return
        yield where, _Builder(events).value(event, value)


class _Builder:
    """Builds one record, and refuses it as soon as it is too deep or too large."""

    def __init__(self, events: Events) -> None:
        self._events, self._values_left = events, limits.MAX_RECORD_VALUES

    def spend(self, length: int = 0) -> None:
        self._values_left -= 1 + length // BYTES_A_VALUE
        if self._values_left < 0:
            raise _over(f"{limits.MAX_RECORD_VALUES:,} values in one record")

    def value(self, event: str, value: Any, depth: int = 1, key: str = "") -> Any:
        self.spend(len(value) if event == "string" else 0)
        if event not in ("start_array", "start_map"):
            return value
        if depth >= limits.MAX_JSON_DEPTH:
            raise _over(f"{limits.MAX_JSON_DEPTH} levels of nesting")
        if event == "start_map":
            return self._members(depth + 1)
        return self._brush() if key == "rle" else self._list(depth + 1)

    def _members(self, depth: int) -> dict[str, Any]:
        members = {}
        for event, key in self._events:
            if event == "end_map":
                break
            self.spend(len(key))
            event, value = next(self._events)
            members[key] = self.value(event, value, depth, key)
        return members

    def _list(self, depth: int) -> list[Any]:
        items = []
        for event, value in self._events:
            if event == "end_array":
                break
            items.append(self.value(event, value, depth))
        return items

    def _brush(self) -> bytes:
        """Label Studio lists four bytes for each painted pixel. A list would take eight times that."""
        brush, room = bytearray(), self._values_left * BYTES_A_VALUE
        for event, value in self._events:
            if event == "end_array" or len(brush) > room:
                break
            if not (isinstance(value, int) and 0 <= value <= 255):
                raise DebrislabError("An rle in it is not a list of bytes. Export it again.")
            brush.append(value)
        self.spend(len(brush))
        return bytes(brush)


def create_json(path: Path) -> IO[str]:
    """The same bytes on every system, and none that a reader could decode wrongly."""
    return path.open("w", encoding="ascii", newline="\n")


def write_list(file: IO[str], records: Iterable[Any]) -> None:
    """A record a line."""
    file.write("[")
    for count, record in enumerate(records):
        file.write(("," if count else "") + "\n" + json.dumps(record, separators=(",", ":")))
    file.write("\n]")
