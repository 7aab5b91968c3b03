"""How large label files may be (docs/labels.md). Each limit lies well above real use."""

MAX_FILES = 200_000
MAX_UNPACKED_BYTES = 50 * 10**9
MAX_PACKING_RATIO = 200
FREELY_PACKED_BYTES = 256 * 10**6
"""An archive that unpacks to less may be packed at any ratio: blank masks shrink a thousandfold."""

MAX_IMAGE_BYTES = 128 * 10**6
MAX_PIXELS = 25 * 10**6
MAX_LABEL_MAP_BYTES = 10**6
MAX_SUBSET_BYTES = MAX_FILES * 160

MAX_JSON_BYTES = 4 * 10**9
MAX_JSON_DEPTH = 32
MAX_JSON_TEXT_BYTES = 32 * 10**6
MAX_JSON_RECORDS = 2 * 10**6
"""Tasks, images, annotations or features in one file."""
MAX_RECORD_VALUES = 2 * 10**6

MAX_LABELS = 100
"""Of one tile, in one import."""
MAX_SHAPES = 10_000
"""On one image."""
MAX_POINTS = 500_000
"""Of one polygon."""
MAX_COORDINATE = 10**6
"""In pixels."""
