"""Reading a deflate or gzip stream at any place, with nothing unpacked to a disk.

Such a stream decodes only forwards. So the decoder's state, about 50 KB, is kept at places that it has
passed, and a read starts from the nearest one before it.
"""

import threading
import zlib
from collections import OrderedDict
from functools import lru_cache
from typing import NamedTuple

from imagery.ingest.byte_files import Fetch
from imagery.ingest.waiting import report

GZIP_SIGNATURE = b"\x1f\x8b"
CHUNK_BYTES = 2**20
CHUNKS_PER_LANDMARK = 128
"""The state at each of these is kept as long as the stream is."""
RECENT_STATES = 1024
RECENT_CHUNKS = 64
"""Both of all streams together."""
_INPUT_BYTES = 2**15


class _State(NamedTuple):
    decoder: "zlib._Decompress"
    offset: int


_recent: OrderedDict[tuple["Inflated", int], _State] = OrderedDict()
_recent_lock = threading.Lock()


class Inflated:
    """Any thread may read it. Damage raises `zlib.error`."""

    def __init__(self, packed: Fetch, packed_size: int, name: str, *, gzip: bool) -> None:
        self._packed, self._packed_size, self._name = packed, packed_size, name
        self._gzip = gzip
        self._landmarks: dict[int, _State] = {}

    def fetch(self, start: int, count: int) -> bytes:
        parts = []
        while count > 0:
            number, within = divmod(start, CHUNK_BYTES)
            if not (part := _chunk(self, number)[within : within + count]):
                break
            parts.append(part)
            start, count = start + len(part), count - len(part)
        return b"".join(parts)

    def decode(self, wanted: int) -> bytes:
        """The chunk of that number, which is short or empty at the end of the stream."""
        number, state = self._nearest(wanted)
        while True:
            content, state = self._advance(state)
            if len(content) < CHUNK_BYTES:
                return content if number == wanted else b""
            number += 1
            self._keep(number, state)
            if number > wanted:
                return content

    def _nearest(self, wanted: int) -> tuple[int, _State]:
        last_passed = (len(self._landmarks) + 1) * CHUNKS_PER_LANDMARK
        for number in range(min(wanted, last_passed), 0, -1):
            if state := _recent.get((self, number)) or self._landmarks.get(number):
                return number, state
        return 0, _State(self._new_decoder(), 0)

    def _keep(self, number: int, state: _State) -> None:
        with _recent_lock:
            _recent[self, number] = state
            _recent.move_to_end((self, number))
            if len(_recent) > RECENT_STATES:
                _recent.popitem(last=False)
        if number % CHUNKS_PER_LANDMARK == 0 and number not in self._landmarks:
            self._landmarks[number] = state
            report(f"Reading {self._name} (MB)", state.offset // 10**6, self._packed_size // 10**6)

    def _advance(self, state: _State) -> tuple[bytes, _State]:
        decoder, offset = state.decoder.copy(), state.offset
        content = bytearray()
        while len(content) < CHUNK_BYTES:
            packed = self._packed(offset, _INPUT_BYTES)
            if decoder.eof:
                # Some programs write a gzip file as many, one after another.
                if not (self._gzip and packed.startswith(GZIP_SIGNATURE)):
                    break
                decoder = self._new_decoder()
            part = decoder.decompress(packed, CHUNK_BYTES - len(content))
            if not (packed or part or decoder.eof):
                raise zlib.error("it ends early")
            content += part
            offset += len(packed) - len(decoder.unused_data if decoder.eof else decoder.unconsumed_tail)
        return bytes(content), _State(decoder, offset)

    def _new_decoder(self) -> "zlib._Decompress":
        return zlib.decompressobj(zlib.MAX_WBITS + 16 if self._gzip else -zlib.MAX_WBITS)


_chunk = lru_cache(RECENT_CHUNKS)(Inflated.decode)
