"""What a run's labels allow, and what whoever relies on the model should know of them."""

from collections import Counter
from collections.abc import Sequence

from consensus.classes import DEBRIS_CLASSES
from consensus.errors import DebrislabError
from training.data.samples import Sample

MIN_TRAIN_TILES = 2
FEW_POSITIVES = 10


def check_labels(train: Sequence[Sample]) -> None:
    if len(train) < MIN_TRAIN_TILES:
        raise DebrislabError(
            f"There are too few labels to train on: the train split needs at least {MIN_TRAIN_TILES} "
            f"finished tiles and has {len(train)}. Label more tiles, then train again."
        )
    if not count_positives(train):
        raise DebrislabError(
            f"None of the {len(train)} train tiles has debris in its mask, so there is nothing to learn. "
            "Label some tiles with debris, then train again."
        )


def count_positives(samples: Sequence[Sample]) -> int:
    return sum(bool(sample.densities) for sample in samples)


def usual_tile_meters(train: Sequence[Sample]) -> float | None:
    """The ground size of most train tiles; None if no size has a majority."""
    meters, count = Counter(sample.tile.tile_meters for sample in train).most_common(1)[0]
    return meters if count > len(train) / 2 else None


def label_notes(
    train: Sequence[Sample], val: Sequence[Sample], undrawn: int, *, by_steps: bool = True
) -> tuple[str, ...]:
    notes = []
    if not count_positives(val):
        cause = "No val tile holds debris" if val else "There are no val tiles"
        last = " and is its run's last step, not its best" if by_steps else " on val"
        notes.append(f"{cause}, so this model has no Dice{last}.")
    elif count_positives(val) < FEW_POSITIVES:
        notes.append(f"Debris is in only {count_positives(val)} of the val tiles, so val scores are rough.")
    if count_positives(train) < FEW_POSITIVES:
        notes.append(f"Debris is in only {count_positives(train)} of the train tiles. More will help.")
    if count_positives(train) == len(train):
        notes.append("Every train tile holds debris, so expect false alarms on clear ground.")
    notes += [
        f"No train tile holds {density.name.lower()} debris, so the model has not learned it."
        for density in DEBRIS_CLASSES
        if not any(density.value in sample.densities for sample in train)
    ]
    if len({sample.tile.tile_meters for sample in train}) > 1:
        notes.append("The train tiles don't all cover the same ground size.")
    if undrawn:
        notes.append(
            f"The step that was kept came before {undrawn:,} of the {len(train):,} train tiles were drawn."
        )
    return tuple(notes)
