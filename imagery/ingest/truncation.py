"""Finding a truncated file before it has given any tile, without reading all of it."""

import math
from itertools import product

from rasterio.enums import Interleaving
from rasterio.io import DatasetReader
from rasterio.windows import Window

from imagery.ingest.errors import UnreadableRaster, damaged
from imagery.ingest.hidden_damage import block_tag
from imagery.ingest.locations import Location

MAX_JPEG_PIXELS_PER_BYTE = 512
"""Each 8 x 8 px takes a bit at least."""
OVERVIEW_BLOCK_SIDE = 128
"""The least that GDAL gives overviews unasked. Asking after blocks that don't exist does no harm."""


def check_whole(dataset: DatasetReader, path: Location, size_bytes: int) -> None:
    if dataset.driver == "GTiff":
        end = max(_end_of_blocks(dataset, level) for level in (None, *range(len(dataset.overviews(1)))))
        if end > size_bytes:
            raise damaged(path, f"it has {size_bytes:,} bytes of at least {end:,}")
        if not end:
            raise UnreadableRaster(path, "holds no pixels, only a header. Get a whole copy of it.")
    if dataset.driver == "JPEG" and dataset.width * dataset.height > MAX_JPEG_PIXELS_PER_BYTE * size_bytes:
        # libjpeg would first make up every missing row, which can take minutes.
        raise damaged(path, f"{size_bytes:,} bytes cannot hold {dataset.width:,} x {dataset.height:,} px")
    # Other formats are decoded from one end to the other. A TIFF may have its full size, and end in zeros.
    for corner in (Window(0, 0, 1, 1), Window(dataset.width - 1, dataset.height - 1, 1, 1)):
        dataset.read(window=corner)
        dataset.read_masks(1, window=corner)


def _end_of_blocks(dataset: DatasetReader, overview: int | None) -> int:
    """Where a TIFF's own index says that its last block ends. Blocks may be stored in any order."""
    bands = dataset.indexes if dataset.interleaving is Interleaving.band else [1]

    def tag(name: str, band: int, column: int, row: int) -> int:
        return block_tag(dataset, name, band, column, row, overview)

    block = dataset.block_shapes[0]
    if overview is not None:
        block = (min(OVERVIEW_BLOCK_SIDE, max(block)) * dataset.overviews(1)[overview],) * 2
    rows, columns = (
        range(math.ceil(length / side)) for length, side in zip(dataset.shape, block, strict=True)
    )
    last = max(product(bands, columns, rows), key=lambda place: tag("OFFSET", *place))
    return tag("OFFSET", *last) + tag("SIZE", *last)
