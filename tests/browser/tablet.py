"""A tablet without a keyboard, held upright."""

import re

TABLET = {"viewport": {"width": 768, "height": 1024}, "has_touch": True}
SMALLEST_TARGET = 40
NEEDS_MOUSE_OR_KEYS = re.compile(
    r"(?<!smart )click|right-drag|shift|ctrl|\benter\b|\besc\b|\bspace\b|wheel", re.IGNORECASE
)
BADLY_PLACED = """(root, smallest) => [...root.querySelectorAll("button, select, a")].filter((control) => {
    const {left, right, bottom, width, height} = control.getBoundingClientRect();
    const offScreen = left < 0 || right > innerWidth || bottom > innerHeight;
    const isBad = Math.min(width, height) < smallest - 0.5 || (offScreen && !control.closest(".scrolling"));
    return isBad && control.checkVisibility({visibilityProperty: true});
}).map((control) => control.textContent)"""


def assert_fits_fingers(root):
    faults = root.evaluate(BADLY_PLACED, SMALLEST_TARGET) + NEEDS_MOUSE_OR_KEYS.findall(root.inner_text())
    assert not faults, faults
    assert not root.locator("button kbd:visible").count()


def double_tap(locator):
    box, page = locator.bounding_box(), locator.page
    for pause_ms, slip in ((120, 0), (0, 6)):
        page.touchscreen.tap(box["x"] + box["width"] / 2 + slip, box["y"] + box["height"] / 2)
        page.wait_for_timeout(pause_ms)
