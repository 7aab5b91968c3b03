"""Masks as stored in rows: one byte a pixel, row by row, deflated. The tile knows the shape."""

import hashlib
import zlib

import numpy as np

from consensus.classes import Mask
from db.schema.tables import Tile


def pack(mask: Mask) -> bytes:
    return zlib.compress(mask.tobytes(), level=3)


def pack_sealed(mask: Mask, tile_id: int) -> bytes:
    """For a row without a digest. zlib passes over what follows its stream, so `unpack` reads it too."""
    return pack(mask) + seal_of(mask, tile_id)


def seal_of(mask: Mask, tile_id: int) -> bytes:
    """It covers the tile, so that another row's mask does not pass for this one."""
    return hashlib.sha256(b"%d:" % tile_id + mask.tobytes()).digest()[:16]


def unpack(packed: bytes | None, tile: Tile) -> Mask:
    assert packed is not None, "this row holds no mask"
    return np.frombuffer(zlib.decompress(packed), np.uint8).reshape(tile.height, tile.width)
