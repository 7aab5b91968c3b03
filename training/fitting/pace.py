"""How long a thorough run will take, from how fast earlier runs went. It loads no torch."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from imagery.files.atomic import write_whole
from training.backbones.weights import BACKBONES, kind_of
from training.fitting.schedule import THOROUGH_BATCH_SIZE, steps_of, thorough_steps
from training.settings import TrainingSettings

PACE_FILE = "pace.json"
LEAST_TILES = 16
"""The time of fewer is mostly that of starting."""
VALIDATING_DRAWS = 3
"""All the passes over one val tile cost about as much as this many train tiles drawn."""


@dataclass(frozen=True)
class ExpectedTime:
    seconds: float
    measured: bool
    """On this computer. Otherwise it is what two cores without bfloat16 take."""


def note_pace(cache_dir: Path, backbone: str, seconds: float, tiles: int) -> None:
    """`seconds` is what a thorough run takes, or would take, to learn from so many tiles."""
    if tiles >= LEAST_TILES:
        with suppress(OSError):
            write_whole(cache_dir / PACE_FILE, json.dumps({backbone: seconds / tiles}).encode())


def thorough_time(
    settings: TrainingSettings, cache_dir: Path, positives: int, negatives: int, val_tiles: int
) -> ExpectedTime:
    batch_size = settings.batch_size or THOROUGH_BATCH_SIZE
    settings = settings.model_copy(update={"batch_size": batch_size})
    steps = steps_of(settings, thorough_steps(positives), positives, negatives)
    draws = steps * batch_size + VALIDATING_DRAWS * val_tiles
    with suppress(OSError, ValueError, KeyError, TypeError):
        pace = float(json.loads((cache_dir / PACE_FILE).read_bytes())[settings.backbone])
        return ExpectedTime(draws * pace, measured=True)
    return ExpectedTime(draws * BACKBONES[kind_of(settings.backbone)].thorough_seconds, measured=False)
