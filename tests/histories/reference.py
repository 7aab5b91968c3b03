"""What a tile's state should be, as the manual has it, worked out from plain lists."""

from dataclasses import dataclass, field

import numpy as np

from consensus.disputes import HoldSettings, measure_dispute


@dataclass(eq=False)
class Answer:
    person: str
    value: object
    """A vote or a mask."""
    imported: bool = False
    withdrawn: bool = False
    void: bool = False
    """Its step was undone, which is for good."""

    @property
    def stage(self):
        return "vote" if isinstance(self.value, bool) else "mask"


@dataclass(eq=False)
class Decision:
    kind: str
    """settle, import, exclude or finish."""
    stage: str
    grounds: list
    came_with: Answer | None = None
    undone: bool = False
    void: bool = False


@dataclass
class Team:
    per_tile: int
    left_out: set = field(default_factory=set)


@dataclass
class ReferenceTile:
    team: Team
    answers: list = field(default_factory=list)
    decisions: list = field(default_factory=list)
    own_n: int | None = None

    def latest(self):
        return {(one.person, one.stage): one for one in self.answers if not (one.withdrawn or one.void)}

    def counted(self, stage=None):
        counts = (one for one in self.latest().values() if one.person not in self.team.left_out)
        return [one for one in counts if stage in (None, one.stage)]

    @property
    def stage(self):
        return "mask" if any(np.any(one.value) for one in self.counted()) else "vote"

    @property
    def grounds(self):
        return self.counted("mask" if self.stage == "mask" else None)

    @property
    def in_force(self):
        return [one for one in self.decisions if not (one.undone or one.void)]

    @property
    def is_decided(self):
        return bool(self.in_force) and self.in_force[-1].kind != "finish"

    @property
    def needed(self):
        finished_with = [
            len({answer.person for answer in one.grounds})
            for one in self.in_force
            if one.kind == "finish" and one.stage == self.stage
        ]
        return min(self.team.per_tile, self.own_n or self.team.per_tile, *finished_with)

    @property
    def state(self):
        if self.is_decided:
            decision, now = self.in_force[-1], self.latest()
            stands = all(
                (key := (then.person, then.stage)) in now and np.array_equal(now[key].value, then.value)
                for then in decision.grounds
            )
            return "excluded" if decision.kind == "exclude" else "complete" if stands else "held"
        if len({one.person for one in self.grounds}) < self.needed:
            return "painting" if self.stage == "mask" else "voting"
        masks, hold = [one.value for one in self.counted("mask")], HoldSettings()
        contested = len(masks) > 1 and measure_dispute(np.stack(masks), hold.tolerance_px).is_contested(hold)
        return "held" if contested else "complete"

    @property
    def is_unfinished(self):
        return self.state in ("voting", "painting")

    def add(self, answer):
        """Returns whether this answer fixed the tile's N."""
        awaited = self.is_unfinished
        self.answers.append(answer)
        if fixes := awaited and not self.is_unfinished and self.own_n is None:
            self.own_n = self.team.per_tile
        return fixes
