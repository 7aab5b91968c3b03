"""Works the editor as a person does: by keys and the mouse."""

import json

import numpy as np
from playwright.sync_api import Page, expect

from consensus.runs import from_runs

SCREENS = {"vote": "classify", "mask": "paint", "correction": "correct"}
PATIENCE_MS = 60_000


class Editor:
    def __init__(self, page: Page):
        self.page = page
        self.root = page.locator(".debrislab")
        self.screen = self.root.locator(".screen")
        self.canvas = self.root.locator(".stage .tile-view")
        self.status = self.root.locator(".status")
        self.toast = self.root.locator(".toast")
        self.notices = self.root.locator(".notice")

    def read(self, expression):
        """Evaluates JavaScript in which `shell` is the editor, and `screen` its current screen."""
        return self.root.evaluate(f"({{shell, shell: {{screen}}}}) => {expression}")

    def wait_until(self, expression):
        expect(self.screen).to_be_attached(timeout=PATIENCE_MS)
        self.page.wait_for_function(
            f"({{shell, shell: {{screen}}}}) => {expression}",
            arg=self.root.element_handle(),
            timeout=PATIENCE_MS,
        )

    def wait_for_task(self, stage) -> int:
        """The tile on screen. `stage` is "vote", "mask" or "correction"."""
        ready = self.root.locator(f'.screen[data-screen="{SCREENS[stage]}"][data-state="ready"]')
        start = self.root.get_by_role("button", name="Start labeling")
        ready.or_(start).wait_for(timeout=PATIENCE_MS)
        if start.is_visible():
            start.click()
        return int(ready.get_attribute("data-tile", timeout=PATIENCE_MS))

    def switch_to(self, screen):
        """To "classify", "sheet", "paint" or "work"."""
        self._click(self.root.locator(f'[data-tab="{screen}"]'))

    def is_idle(self) -> bool:
        """Waits until there is either a tile on screen, or none left with everything saved."""
        self.wait_until(
            "screen.element.dataset.state === 'ready' || "
            "(screen.queue.idle && !screen.queue.asking && shell.session.saver.state === 'saved')"
        )
        return self.screen.get_attribute("data-state") == "idle"

    def wait_saved(self):
        self.wait_for_status("saved")

    def wait_for_status(self, state):
        expect(self.status).to_have_attribute("data-state", state, timeout=PATIENCE_MS)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def look(self):
        """Waits as long as a person would, before what is new on screen can be answered."""
        settled = self.root.locator('.screen[data-state="ready"] .panel footer[aria-disabled="false"]')
        settled.wait_for(timeout=PATIENCE_MS)

    def answer(self, key):
        self.look()
        self.press(key)

    def vote(self, positive):
        self.answer("y" if positive else "n")

    def choose(self, name):
        self._click(self.root.get_by_role("button", name=name, exact=True))

    def _click(self, target):
        self.press("Shift")  # A script is so quick that two clicks on one spot would be a double click.
        target.click(timeout=PATIENCE_MS)

    def expect_tile(self, tile):
        expect(self.root.locator(f'.screen[data-state="ready"][data-tile="{tile}"]')).to_be_visible()

    def reopen(self, stage, tile):
        """From My work."""
        self.switch_to("work")
        self.root.locator(f'.cards .card[data-stage="{stage}"][data-tile="{tile}"]').click()
        self.expect_tile(tile)

    def choose_class(self, value):
        self.press(str(value))

    def set(self, **settings):
        """What the sliders do, in one step."""
        self.root.evaluate("({shell}, settings) => shell.settings.set(settings)", settings)

    def to_screen(self, points):
        """Page coordinates of points in tile pixels."""
        return self.root.evaluate(
            """async ({shell: {screen}}, points) => {
                const {viewport, element} = screen.view ?? screen.painter.view;
                const laidOut = ({width, height}) =>
                    width === element.clientWidth && height === element.clientHeight;
                while (!laidOut(viewport.screen)) await new Promise(requestAnimationFrame);
                element.scrollIntoView({block: "nearest"});
                const {left, top} = element.getBoundingClientRect();
                const onScreen = points.map(([x, y]) => viewport.toScreen({x, y}));
                return onScreen.map(({x, y}) => [left + x, top + y]);
            }""",
            [[float(x), float(y)] for x, y in points],
        )

    def drag(self, points, button="left"):
        """With the chosen tool, through the centres of these pixels."""
        first, *others = self.to_screen([(x + 0.5, y + 0.5) for x, y in points])
        self.page.mouse.move(*first)
        self.page.mouse.down(button=button)
        for point in others:
            self.page.mouse.move(*point)
        self.page.mouse.up(button=button)

    def stroke(self, points):
        self.press("b")
        self.drag(points)

    def fill_rectangle(self, x0, y0, x1, y1):
        """Covers exactly mask[y0:y1, x0:x1], with the polygon tool."""
        self.press("p")
        self.page.keyboard.down("Shift")  # A corner close to another must not close the polygon.
        for corner in self.to_screen([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]):
            self.page.mouse.click(*corner)
        self.page.keyboard.up("Shift")
        self.press("Enter")

    def mask(self) -> np.ndarray:
        height, width, runs = self.root.evaluate(
            """async ({shell, load}) => {
                const {encode} = await load("mask/runs");
                const {height, width, values} = shell.screen.painter.painting;
                return [height, width, JSON.stringify(encode(values))];
            }"""
        )
        return from_runs(json.loads(runs), (height, width))

    def has_prelabel(self) -> bool:
        """Whether the tile is marked as showing the model's pre-label, unchanged."""
        return self.root.locator(".prelabel").is_visible()

    def submit(self):
        self.root.locator("button.submit").click()
