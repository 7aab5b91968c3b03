"""Scoring blocks in this process."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing

from debrislab.maps.raster.assembly import ScoredBlock, score_frame
from debrislab.maps.raster.blocks import Block
from debrislab.maps.raster.frames import FrameReader
from debrislab.maps.raster.planning import Coverage
from debrislab.maps.running.model import MapModel
from imagery.ingest.waiting import ReadAhead
from training.settings import Device, Precision


class ThisProcess:
    def __init__(self, device: Device, note: Callable[[str], None]) -> None:
        from training.compute import Compute

        self._compute = Compute.choose(device, note=note)

    def precisions(self) -> Sequence[Precision]:
        return self._compute.precisions

    def scores(
        self, model: MapModel, coverage: Coverage, blocks: Sequence[Block], precision: Precision
    ) -> Generator[ScoredBlock]:
        """The next block is read meanwhile, so that neither a GPU nor a slow disk waits for the other."""
        with closing(FrameReader(coverage)) as reader, ReadAhead() as thread:
            ahead = thread.submit(reader.read, blocks[0])
            probabilities = model.load(self._compute.with_precision(precision))
            for following in [*blocks[1:], None]:
                frame = ahead.result()
                if following:
                    ahead = thread.submit(reader.read, following)
                yield score_frame(coverage.layout, frame, probabilities)
