"""Scoring blocks on a Dask worker, whose threads share one loaded model but no open file."""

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

MOST_MODELS = 2
"""Two maps can share a cluster without taking turns to load."""

_loading = threading.Lock()
_models: dict[str, Probabilities] = {}
_thread = threading.local()


@dataclass(frozen=True)
class Assignment:
    model: MapModel
    coverage: Coverage
    run: UUID = field(default_factory=uuid4)


def score_block(assignment: Assignment, block: Block) -> ScoredBlock:
    frame = _reader(assignment).read(block)
    return score_frame(assignment.coverage.layout, frame, _loaded(assignment.model))


def _loaded(model: MapModel) -> Probabilities:
    with _loading:
        if model.fingerprint not in _models:
            if len(_models) == MOST_MODELS:
                del _models[next(iter(_models))]
            _models[model.fingerprint] = model.load()
        return _models[model.fingerprint]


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
