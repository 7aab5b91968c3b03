"""Works the review desk as a lead does."""

from playwright.sync_api import expect


class Desk:
    def __init__(self, page):
        self.page = page
        self.root = page.locator(".debrislab")
        self.screen = self.root.locator('[data-screen="review"]')
        self.toast = self.root.locator(".toast")

    def expect_tile(self, tile_id):
        """Waits until it is on screen and the desk takes keys again."""
        shown = self.root.locator(f'[data-screen="review"][data-tile="{tile_id}"][aria-busy="false"]')
        shown.locator('footer[aria-disabled="false"]').wait_for()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def listed(self):
        expect(self.screen).to_have_attribute("aria-busy", "false")
        return self.root.locator("[data-item]").evaluate_all(
            "rows => rows.map(row => Number(row.dataset.item))"
        )

    def pane_titles(self):
        return self.root.locator(".pane:visible > .chip").all_text_contents()

    def pane_pixels(self, layer, side=150):
        """What each pane's canvas shows, as a string. Layer 0 is the image."""
        return self.root.locator(".pane:visible").evaluate_all(
            """async (panes, [layer, side]) => {
                await new Promise(requestAnimationFrame);
                const contexts = panes.map(pane => pane.querySelectorAll("canvas")[layer].getContext("2d"));
                return contexts.map(context => context.getImageData(0, 0, side, side).data.join());
            }""",
            [layer, side],
        )

    def click_pixel(self, pane, x, y, touch=False):
        to_screen = "({shell}, point) => shell.screen.panes.viewport.toScreen(point)"
        target = self.root.locator(".pane").nth(pane)
        press = target.tap if touch else target.click
        press(position=self.root.evaluate(to_screen, {"x": x + 0.5, "y": y + 0.5}))
