"""Turning blocks that the model has been over, which come in any order, into finished ones.

A block's blend waits on disk until every block that it reaches into is finished. So no window is computed
twice, not even after a kill, and about one row of blocks waits at a time.
"""

import io
import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from debrislab.maps.raster.blending import Blend, Probabilities, blend_windows, givers, joined, takers
from debrislab.maps.raster.blocks import Block, FinishedBlocks, block_path, blocks_in, preview_of
from debrislab.maps.raster.frames import Frame
from debrislab.maps.raster.windows import Layout
from imagery.files.atomic import write_whole
from imagery.images import Picture

WAITING, DAMAGE = "npz", "damage"
"""Suffixes of a block's files."""


@dataclass(frozen=True)
class ScoredBlock:
    block: Block
    blend: Blend
    preview: bytes
    damage: dict[str, str]


def score_frame(layout: Layout, frame: Frame, probabilities: Probabilities) -> ScoredBlock:
    own = np.s_[: layout.grid.block_pixels, : layout.grid.block_pixels]
    blend = blend_windows(layout, frame.picture, frame.wanted, probabilities)
    preview = preview_of(Picture(frame.picture.pixels[own], frame.wanted[own]))
    return ScoredBlock(frame.block, blend, preview, frame.damage)


def scored_blocks(blocks: FinishedBlocks) -> set[Block]:
    """Those that hold some of the model's work, finished or not."""
    return blocks.finished() | blocks_in(blocks.folder, WAITING)


def forget_scores(blocks: FinishedBlocks, stale: Iterable[Block]) -> None:
    """Of the `stale` blocks, and of those where a file could not be read: that may be mended by now."""
    for block in {*stale, *blocks_in(blocks.folder, DAMAGE)}:
        for taker in takers(block):
            blocks.forget(taker)
        for suffix in (WAITING, DAMAGE):
            block_path(blocks.folder, block, suffix).unlink(missing_ok=True)


class Assembly:
    """Goes on from whatever the folder of `blocks` holds."""

    def __init__(self, blocks: FinishedBlocks, planned: Collection[Block]) -> None:
        self._blocks, self._planned = blocks, planned
        self._unfinished = set(planned) - blocks.finished()
        self._waiting = blocks_in(blocks.folder, WAITING)
        for block in list(self._waiting):
            self._finish_around(block)

    def to_score(self) -> list[Block]:
        return [block for block in self._planned if block not in self._waiting and self._is_needed(block)]

    def add(self, scored: ScoredBlock) -> None:
        if scored.damage:
            write_whole(self._path(scored.block, DAMAGE), json.dumps(scored.damage).encode())
        buffer = io.BytesIO()
        np.savez(buffer, preview=np.frombuffer(scored.preview, np.uint8), **vars(scored.blend))
        write_whole(self._path(scored.block, WAITING), buffer.getvalue())
        self._waiting.add(scored.block)
        self._finish_around(scored.block)

    def damage(self) -> list[str]:
        """One message for each file that some block could not read."""
        messages: dict[str, str] = {}
        for block in sorted(blocks_in(self._blocks.folder, DAMAGE)):
            messages |= json.loads(self._path(block, DAMAGE).read_bytes())
        return list(messages.values())

    def _is_needed(self, block: Block) -> bool:
        return not self._unfinished.isdisjoint(takers(block))

    def _finish_around(self, block: Block) -> None:
        for taker in self._unfinished.intersection(takers(block)):
            needed = [giver for giver in givers(taker) if giver in self._planned]
            if self._waiting.issuperset(needed):
                blends, previews = zip(*map(self._load, needed), strict=True)
                self._blocks.put(taker, joined(taker, dict(zip(needed, blends, strict=True))), previews[0])
                self._unfinished.remove(taker)
        for near in self._waiting.intersection(giver for taker in takers(block) for giver in givers(taker)):
            if not self._is_needed(near):
                self._path(near, WAITING).unlink()
                self._waiting.remove(near)

    def _load(self, block: Block) -> tuple[Blend, bytes]:
        with np.load(self._path(block, WAITING)) as stored:
            return Blend(*(stored[field.name] for field in fields(Blend))), stored["preview"].tobytes()

    def _path(self, block: Block, suffix: str) -> Path:
        return block_path(self._blocks.folder, block, suffix)
