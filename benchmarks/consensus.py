"""The consensus rules and the hold rule, on real crowd outlines and on a simulated team.

    DEBRISLAB_DATA=... python benchmarks/consensus.py

The references and true masks are used only for scoring.
"""

import json
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))  # Or this file would hide the package of the same name.

import numpy as np
from PIL import Image, ImageDraw
from rich.console import Console
from rich.table import Table

from consensus.classes import Mask, is_debris
from consensus.disputes import HoldSettings, measure_dispute
from consensus.overlap import overlap_of
from consensus.reliability import learn_reliability
from consensus.rules import DEFAULT_RULE, RULES
from consensus.scores import confusion, dice
from debrislab.demo.simulated import CAREFUL, Habits, simulated_mask
from imagery.scene import generate_scene

DRAWS = 20
OUTLINE_SIDE = 640
CARELESS = Habits(outline_px=1, miss_rate=0.5, confusion_rate=0.3, phantom_rate=0.5, seconds_per_mask=20)
SIMULATED_TEAM = (CAREFUL, CAREFUL, CAREFUL, CARELESS, CARELESS)
SIMULATED_DRAWS = 3


@dataclass(frozen=True)
class Case:
    truth: Mask
    masks: Mask
    annotators: tuple[int, ...]


def filled(outline: list[list[float]]) -> Mask:
    image = Image.new("L", (OUTLINE_SIDE, OUTLINE_SIDE))
    ImageDraw.Draw(image).polygon([tuple(point) for point in outline], fill=1)
    return np.asarray(image)


def crowd_projects(path: Path, workers: int) -> Iterator[list[Case]]:
    """Each draw is a project of its own: `weighted` learns from its masks alone."""
    objects = list(json.loads(path.read_bytes()).values())
    names = sorted({name for item in objects for name in item["workers"]})
    for seed in range(DRAWS):
        rng = np.random.default_rng(seed)
        chosen = [rng.choice(sorted(item["workers"]), workers, replace=False) for item in objects]
        yield [
            Case(
                filled(item["reference"]),
                np.stack([filled(item["workers"][name]) for name in team]),
                tuple(map(names.index, team)),
            )
            for item, team in zip(objects, chosen, strict=True)
        ]


def simulated_projects() -> Iterator[list[Case]]:
    """Three of the five paint each tile with debris of a generated scene."""
    for seed in range(SIMULATED_DRAWS):
        with tempfile.TemporaryDirectory() as folder:
            scene = generate_scene(Path(folder, "scene.tif"), seed=seed)
        truths = [scene.truth(column, row, 333) for column in scene.columns for row in scene.rows]
        rng, cases = np.random.default_rng(seed), []
        for truth in filter(lambda truth: is_debris(truth).any(), truths):
            team = tuple(rng.choice(len(SIMULATED_TEAM), 3, replace=False).tolist())
            masks = [simulated_mask(truth, SIMULATED_TEAM[member], rng) for member in team]
            cases.append(Case(truth, np.stack(masks), team))
        yield cases


def score(projects: Iterable[list[Case]]) -> dict[str, float]:
    """Dice of any debris, for each case, then averaged."""
    hold, figures = HoldSettings(), defaultdict(list)
    for cases in projects:
        reliability = learn_reliability([overlap_of(case.masks, case.annotators) for case in cases])
        for case in cases:
            figures["dice_one_worker"] += [dice(confusion(case.truth, mask)) for mask in case.masks]
            scores = {
                name: dice(confusion(case.truth, rule.merge(case.masks, case.annotators, reliability)))
                for name, rule in RULES.items()
            }
            for name, value in scores.items():
                figures[f"dice_{name.replace('-', '_')}"].append(value)
            held = measure_dispute(case.masks, hold.tolerance_px).is_contested(hold)
            figures["held_share"].append(held)
            figures["dice_unheld"] += [] if held else [scores[DEFAULT_RULE]]
    return {name: round(float(np.mean(values)), 4) for name, values in figures.items()}


def main() -> None:
    outlines = Path(os.environ.get("DEBRISLAB_DATA", ""), "crowd", "outlines.json")
    if not outlines.is_file():
        sys.exit("Set DEBRISLAB_DATA to a folder that holds crowd/outlines.json.")
    three, five = (score(crowd_projects(outlines, workers)) for workers in (3, 5))
    simulated = score(simulated_projects())
    table = Table("", "3 crowd workers", "5 crowd workers", "simulated team")
    for name in three:
        table.add_row(name, *(f"{column[name]:.3f}" for column in (three, five, simulated)))
    Console().print(table)
    print(json.dumps({**three, "five_workers": five, "simulated_team": simulated}))


if __name__ == "__main__":
    main()
