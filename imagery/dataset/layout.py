"""The names inside a dataset folder."""

from consensus.classes import DEBRIS_CLASSES

FORMAT_VERSION = 1
TABLE = "tiles.csv"
MANIFEST = "dataset.json"
IMAGES = "images"
MASKS = "masks"
ANNOTATORS = "annotators"
PROMPTS = {debris.value: f"prompts/{debris.key}" for debris in DEBRIS_CLASSES}

REQUIRED_COLUMNS = ("name", "event", "split", "label")
SPLITS = ("train", "val", "test")
POSITIVE = "positive"
NEGATIVE = "negative"
