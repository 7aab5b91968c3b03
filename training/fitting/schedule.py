"""How many steps a run takes. It loads no torch, so that a page can say how long a run will be."""

import math

from training.settings import BadSetting, TrainingSettings

MAX_DRAWS = 25_000_000
THOROUGH_BATCH_SIZE = 16
THOROUGH_STEPS = (100, 600)
THOROUGH_STEPS_A_POSITIVE = 2


def thorough_steps(positives: int) -> int:
    least, most = THOROUGH_STEPS
    return min(most, max(least, THOROUGH_STEPS_A_POSITIVE * positives))


def steps_to_draw_all(settings: TrainingSettings, positives: int, negatives: int) -> int:
    """After so many steps every train tile has been drawn, unless `positive_share` leaves no negatives."""
    assert settings.batch_size
    share = settings.positive_share if negatives else 1
    draws = max(positives / share, negatives / (1 - share) if share < 1 else 0)
    return math.ceil(draws / settings.batch_size)


def steps_of(settings: TrainingSettings, usual_steps: int, positives: int, negatives: int) -> int:
    """Those that the settings ask for, or else `usual_steps`, raised so that no tile is left out."""
    assert settings.batch_size
    if settings.epochs:
        return math.ceil(settings.epochs * (positives + negatives) / settings.batch_size)
    return settings.steps or max(usual_steps, steps_to_draw_all(settings, positives, negatives))


def check_schedule(steps: int, batch_size: int, processes: int) -> None:
    if steps * batch_size > MAX_DRAWS:
        raise BadSetting(
            f"{steps:,} steps of {batch_size} tiles pass the limit of {MAX_DRAWS:,} tiles drawn in "
            "one run. Lower steps or epochs."
        )
    if batch_size % processes:
        raise BadSetting(
            f"A batch of {batch_size} tiles can't be shared evenly by {processes} devices. "
            "Change batch_size or the number of devices."
        )
