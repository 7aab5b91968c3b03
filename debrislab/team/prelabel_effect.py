"""What pre-labels do to people: those who had one, against the one who started blank on the same tile."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from consensus.agreement import pairwise_agreement
from db.schema.vocabulary import Stage
from db.statistics.effort import Effort
from db.statistics.overlaps import PaintedTile

UNCHANGED_DICE = 0.99
NEEDED_WORK_DICE = 0.9
MIN_TILES_TO_NAME = 5
RUBBER_STAMP_SHARE = 0.8


@dataclass(frozen=True)
class Painting:
    user_id: int
    had_prelabel: bool
    seconds: float | None
    dice_to_model: float | None
    dice_to_others: float | None
    model_needed_work: bool
    """Whether the blank painter's mask differs enough from the pre-label to say so."""


@dataclass(frozen=True)
class Group:
    paintings: Sequence[Painting]

    @property
    def median_seconds(self) -> float | None:
        known = _known(painting.seconds for painting in self.paintings)
        return median(known) if known else None

    @property
    def dice_to_model(self) -> float | None:
        return _mean(painting.dice_to_model for painting in self.paintings)

    @property
    def dice_to_others(self) -> float | None:
        return _mean(painting.dice_to_others for painting in self.paintings)

    @property
    def unchanged_share(self) -> float | None:
        """Of the pre-labels that needed work, those sent back as they came."""
        return _mean((painting.dice_to_model or 0) >= UNCHANGED_DICE for painting in self._tested)

    @property
    def accepts_everything(self) -> bool:
        return len(self._tested) >= MIN_TILES_TO_NAME and (self.unchanged_share or 0) >= RUBBER_STAMP_SHARE

    @property
    def _tested(self) -> list[Painting]:
        return [
            painting for painting in self.paintings if painting.had_prelabel and painting.model_needed_work
        ]


@dataclass(frozen=True)
class PrelabelEffect:
    tiles: int
    with_prelabel: Group
    blank: Group
    by_person: dict[int, Group]
    """Of their paintings with a pre-label."""


def prelabel_effect(painted: Sequence[PaintedTile], timed: Sequence[Effort]) -> PrelabelEffect:
    """Only tiles painted both ways count, so that hard and easy tiles weigh the same on both sides."""
    seconds = {
        (effort.tile_id, effort.user_id): effort.seconds for effort in timed if effort.stage is Stage.MASK
    }
    paired = [tile for tile in painted if len(set(tile.had_prelabel)) == 2]
    paintings = [painting for tile in paired for painting in _paintings(tile, seconds)]
    led = [painting for painting in paintings if painting.had_prelabel]
    by_person = defaultdict(list)
    for painting in led:
        by_person[painting.user_id].append(painting)
    return PrelabelEffect(
        len(paired),
        Group(led),
        Group([painting for painting in paintings if not painting.had_prelabel]),
        {user_id: Group(theirs) for user_id, theirs in by_person.items()},
    )


def _paintings(tile: PaintedTile, seconds: dict[tuple[int, int], float]) -> list[Painting]:
    painters = list(zip(tile.overlap.annotators, tile.had_prelabel, tile.model_dice, strict=True))
    blank_dice = _mean(dice for _, had_prelabel, dice in painters if not had_prelabel)
    pairs = pairwise_agreement([tile.overlap])
    return [
        Painting(
            user_id,
            had_prelabel,
            seconds.get((tile.tile_id, user_id)),
            dice,
            _mean(pair.dice for people, pair in pairs.items() if user_id in people),
            dice is not None and blank_dice is not None and blank_dice < NEEDED_WORK_DICE,
        )
        for user_id, had_prelabel, dice in painters
    ]


def _known(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def _mean(values: Iterable[float | None]) -> float | None:
    known = _known(values)
    return fmean(known) if known else None
