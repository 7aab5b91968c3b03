"""Scoring blocks on a Dask worker, whose threads share one loaded model but no open file."""

import asyncio
import socket
import threading
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID, uuid4

from consensus.errors import DebrislabError
from debrislab.maps.raster.assembly import ScoredBlock, score_frame
from debrislab.maps.raster.blending import Probabilities
from debrislab.maps.raster.blocks import Block
from debrislab.maps.raster.frames import FrameReader
from debrislab.maps.raster.planning import Coverage
from debrislab.maps.running.model import MapModel
from training.settings import Device, Precision

MOST_MODELS = 2
"""Two maps can share a cluster without taking turns to load."""

_loading = threading.Lock()
_models: dict[tuple[str, Device, Precision], Probabilities] = {}
_thread = threading.local()


@dataclass(frozen=True)
class Assignment:
    model: MapModel
    coverage: Coverage
    device: Device
    precision: Precision
    run: UUID = field(default_factory=uuid4)


async def own_precisions(device: Device) -> tuple[Precision, ...]:
    """In a thread, so that the worker goes on answering while torch loads."""

    def found() -> tuple[Precision, ...]:
        with _loading:
            from training.compute import Compute

            return Compute.choose(device).precisions

    return await asyncio.to_thread(found)


def score_block(assignment: Assignment, block: Block) -> ScoredBlock:
    frame = _reader(assignment).read(block)
    return score_frame(assignment.coverage.layout, frame, _loaded(assignment))


def _loaded(assignment: Assignment) -> Probabilities:
    key = assignment.model.fingerprint, assignment.device, assignment.precision
    with _loading:
        from training.compute import Compute

        if key not in _models:
            if len(_models) == MOST_MODELS:
                del _models[next(iter(_models))]
            compute = Compute.choose(assignment.device).with_precision(assignment.precision)
            _models[key] = assignment.model.load(compute)
        return _models[key]


def _reader(assignment: Assignment) -> FrameReader:
    if getattr(_thread, "run", None) != assignment.run:
        _check_shared(assignment)
        if hasattr(_thread, "reader"):
            _thread.reader.close()
        _thread.run, _thread.reader = assignment.run, FrameReader(assignment.coverage)
    reader: FrameReader = _thread.reader
    return reader


def _check_shared(assignment: Assignment) -> None:
    files = (source for source in assignment.coverage.sources if isinstance(source.path, Path))
    unseen = [] if assignment.model.folder.is_dir() else [assignment.model.folder]
    if lacking := [*unseen, *(source.path for source in files if not source.is_unchanged())]:
        raise DebrislabError(
            f"The worker on {socket.gethostname()} finds {lacking[0]} missing or different. Keep the model "
            "and the imagery on a file system that every worker sees under the same paths."
        )
