"""What a change of rule, threshold or N would do, worked out before it is made."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from consensus.classes import is_debris
from consensus.disputes import Dispute, HoldSettings
from db.history.forecasts import Forecast, count_finished_by_fewer, forecast_rules
from db.review.answers import tile_answers
from db.review.shelves import dispute_shares
from db.schema.project_record import rules_in_force
from db.schema.vocabulary import TileState
from db.statistics.overlaps import painted_tiles
from db.tiles.records import get_tile
from debrislab.project.opening import OpenProject
from debrislab.project.previews import preview
from debrislab.review.merging import Merger

THRESHOLDS = [step / 20 for step in range(21)]


@dataclass
class RuleChange:
    """Over the complete and held tiles with several masks. Settled ones keep the lead's mask."""

    tiles: int = 0
    labels_flipped: int = 0
    pixels_before: NDArray[np.int64] = field(default_factory=lambda: np.zeros(3, np.int64))
    pixels_after: NDArray[np.int64] = field(default_factory=lambda: np.zeros(3, np.int64))
    changed_shares: dict[int, float] = field(default_factory=dict)
    """By tile id, of the tiles that change."""

    def most_changed(self, count: int) -> list[int]:
        return sorted(self.changed_shares, key=self.changed_shares.__getitem__, reverse=True)[:count]


def preview_rule(project: OpenProject, rule: str) -> RuleChange:
    change = RuleChange()
    with project.store.read() as session:
        old, new = Merger(project, session), Merger(project, session, rule)
        for tile in painted_tiles(session):
            if tile.settled or tile.state not in (TileState.COMPLETE, TileState.HELD):
                continue
            counts, before, after = (
                tile.overlap.counts,
                old.classes_of(tile.overlap),
                new.classes_of(tile.overlap),
            )
            change.tiles += 1
            change.labels_flipped += bool(is_debris(before).any() != is_debris(after).any())
            np.add.at(change.pixels_before, before, counts)
            np.add.at(change.pixels_after, after, counts)
            if changed := counts[before != after].sum():
                change.changed_shares[tile.tile_id] = changed / counts.sum()
    return change


def before_and_after(project: OpenProject, rule: str, tile_ids: list[int]) -> list[list[Image.Image]]:
    with project.store.read() as session:
        mergers = Merger(project, session), Merger(project, session, rule)
        return [
            [preview(project, answers.tile, merger.consensus(answers), side=320) for merger in mergers]
            for answers in (tile_answers(session, get_tile(session, tile_id)) for tile_id in tile_ids)
        ]


@dataclass(frozen=True)
class HoldCurve:
    disputes: list[Dispute]

    def held(self, settings: HoldSettings) -> int:
        return sum(dispute.is_contested(settings) for dispute in self.disputes)

    def by_threshold(self, settings: HoldSettings) -> dict[float, int]:
        return {share: self.held(replace(settings, share_of_debris=share)) for share in THRESHOLDS}


def hold_curve(project: OpenProject) -> HoldCurve:
    with project.store.read() as session:
        return HoldCurve([Dispute(*shares) for shares in dispute_shares(session)])


def preview_annotators(project: OpenProject, annotators_per_tile: int) -> tuple[Forecast, int]:
    """With the number of tiles that people have finished under a lower N, which they keep."""
    with project.store.read() as session:
        rules = replace(rules_in_force(session), annotators_per_tile=annotators_per_tile)
        return forecast_rules(session, rules), count_finished_by_fewer(session, annotators_per_tile)
