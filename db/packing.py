"""Masks as stored in rows: one byte a pixel, row by row, deflated. The tile knows the shape."""

import zlib

import numpy as np

from consensus.classes import Mask
from db.tables import Tile


def pack(mask: Mask) -> bytes:
    return zlib.compress(mask.tobytes(), level=3)


def unpack(packed: bytes | None, tile: Tile) -> Mask:
    assert packed is not None, "this row holds no mask"
    return np.frombuffer(zlib.decompress(packed), np.uint8).reshape(tile.height, tile.width)
