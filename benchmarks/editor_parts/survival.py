"""What the database holds after submissions under random reloads, cut links, lost replies and kills."""

import random
import sys
from collections import Counter
from contextlib import suppress

import numpy as np
from playwright.sync_api import Error, Route

from benchmarks.editor_parts.bench import SIDE, Bench
from consensus.classes import Mask, blank_mask, with_no_data
from db.schema.tables import User
from tests.browser.editor.stored import stored_answers
from tests.browser.editor_driver import Editor
from tests.projects import add_person

PEOPLE = 4  # Each votes on and paints all 25 tiles: 200 submissions.
CHANCES = {"reload": 0.06, "cut_link": 0.06, "lost_reply": 0.06, "kill": 0.025}
HEALING_CHANCE = 0.25


class Faults:
    def __init__(self, bench: Bench, editor: Editor, rng: random.Random, counts: Counter[str]) -> None:
        self.server, self.editor, self.rng, self.counts = bench.server, editor, rng, counts
        self.cut = self.killed = False

    def maybe_strike(self) -> None:
        if self.rng.random() < HEALING_CHANCE:
            self.heal()
        for name, chance in CHANCES.items():
            if self.rng.random() < chance:
                self.counts[name] += 1
                getattr(self, name)()

    def reload(self) -> None:
        """The page goes first, so what it could not send has to come back out of the browser's storage."""
        self.editor.page.goto("about:blank")
        self.heal()
        self.editor.page.goto(f"{self.server.url}label")
        self.editor.screen.wait_for()

    def cut_link(self) -> None:
        self.editor.page.context.set_offline(True)
        self.cut = True

    def lost_reply(self) -> None:
        """The server stores the next answer, and the browser never hears so."""

        def swallow(route: Route) -> None:
            with suppress(Error):  # Another fault may have struck first.
                if not self.cut:
                    route.fetch()
            with suppress(Error):
                route.abort()

        self.editor.page.route("**/api/answers", swallow, times=1)

    def kill(self) -> None:
        self.server.kill()
        self.killed = True

    def heal(self) -> None:
        if self.killed:
            self.server.start()
        self.editor.page.context.set_offline(False)
        self.cut = self.killed = False

    def next_task(self, stage: str) -> int:
        """An outage lasts at most until the tiles held ahead have run out."""
        if (self.cut or self.killed) and self.editor.screen.get_attribute("data-state") != "ready":
            self.heal()
        return self.editor.wait_for_task(stage)


def measure(bench: Bench) -> dict[str, float]:
    rng, counts = random.Random(0), Counter[str]()
    submitted = lost = twice = 0
    for number in range(PEOPLE):
        user = add_person(bench.project, f"Unlucky {number}")
        votes, masks = _work(bench, user, rng, counts)
        for stage, sent in (("vote", votes), ("mask", masks)):
            stored = stored_answers(bench.project, user, stage)
            for tile, answer in sent.items():
                submitted += 1
                lost += not any(np.array_equal(answer, found.value) for found in stored[tile])
                twice += len(stored[tile]) > 1
        print(f"  {submitted} submitted, {lost} lost, after {dict(counts)}", file=sys.stderr)
    faults = {f"faults_{name}": counts[name] for name in CHANCES}
    return {"submissions": submitted, "lost": lost, "stored_twice": twice, **faults}


def _work(
    bench: Bench, user: User, rng: random.Random, counts: Counter[str]
) -> tuple[dict[int, bool], dict[int, Mask]]:
    """What the person did, worked out apart from the editor. A tile that comes up again counts against it."""
    votes: dict[int, bool] = {}
    masks: dict[int, Mask] = {}

    def paint_something() -> None:
        tile = faults.next_task("mask")
        valid = bench.project.picture(bench.tiles[tile]).valid
        mask = masks.setdefault(tile, blank_mask(valid))
        x, y, value = rng.randrange(SIDE - 200), rng.randrange(SIDE - 200), rng.choice([1, 2])
        editor.choose_class(value)
        editor.fill_rectangle(x, y, x + 200, y + 150)
        mask[y : y + 150, x : x + 200] = value
        masks[tile] = with_no_data(mask, valid)

    with bench.editor_of(user) as editor:
        editor.wait_for_task("vote")
        faults = Faults(bench, editor, rng, counts)
        for _ in bench.tiles:
            tile = faults.next_task("vote")
            editor.vote(votes.setdefault(tile, rng.random() < 0.5))
            faults.maybe_strike()
        editor.switch_to("paint")
        for _ in bench.tiles:
            paint_something()
            faults.maybe_strike()
            paint_something()
            editor.submit()
            faults.maybe_strike()
        faults.heal()
        editor.wait_saved()
    return votes, masks
