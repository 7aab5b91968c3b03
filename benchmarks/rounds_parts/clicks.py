"""Smart click on `joplin-labelled`, by mouse in Chromium, on the real server and the worker's own grids.

The tiles are the ten of its train split with 10 to 75% debris. The tool was tuned on none of them.
Each starts from a ridge fitted to 8 other tiles with debris, and once from blank. Each click goes to the
middle of the largest error. The answer is timed on generated tiles of the largest size.
"""

import math
import os
import random
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright
from scipy import ndimage

from consensus.classes import HIGH, LOW, Mask, is_debris
from consensus.runs import to_runs
from debrislab.project.opening import OpenProject
from debrislab.worker.workbench import Workbench
from imagery.dataset import DatasetTile, read_dataset
from imagery.images import Picture, read_picture
from tests.browser.chromium import give_sign_in, launch, new_context
from tests.browser.editor_driver import Editor
from tests.jobs import work
from tests.projects import add_imagery, add_person, add_scene, make_project, tile_now, tiles_of, vote_on_all
from tests.serving import Server
from training.data.encoding import Encoder, Source

CLICKS, REPORTED = 8, (0, 1, 3, 8)
DRAWS, TEACHERS = 3, 8
PENALTY, THRESHOLD = 3, 0.4
LARGEST_SIDE = 1024
START_FROM = """async ({shell, load}, runs) => {
    const {painter} = shell.screen;
    const mask = (await load("mask/runs")).decode(runs, painter.painting.values.slice());
    painter.replace(mask, mask);
}"""
TIME_NEXT_PRESS = """() => {
    window.pressTime = new Promise((resolve) => {
        const pressed = ({timeStamp}) => requestAnimationFrame(() => {
            const channel = new MessageChannel();
            channel.port1.onmessage = () => resolve(performance.now() - timeStamp);
            channel.port2.postMessage(null);
        });
        addEventListener("pointerdown", pressed, {capture: true, once: true});
    });
}"""


def truth_of(tile: DatasetTile) -> Mask:
    return np.asarray(Image.open(tile.mask_path))


def middle_of_largest_error(mask: Mask, truth: Mask) -> tuple[int, int] | None:
    """The row and column that lie deepest inside the largest connected miss or false alarm."""
    regions = []
    for errors in (is_debris(truth) & ~is_debris(mask), is_debris(mask) & ~is_debris(truth)):
        labels, count = ndimage.label(errors)
        if count:
            regions.append(labels == np.bincount(labels.ravel())[1:].argmax() + 1)
    if not regions:
        return None
    depths = ndimage.distance_transform_edt(np.pad(max(regions, key=np.sum), 1))[1:-1, 1:-1]
    return divmod(int(depths.argmax()), depths.shape[1])


def plain_click(editor: Editor, row: int, column: int) -> None:
    editor.drag([(column, row)])


def play(
    editor: Editor, start: Mask, truth: Mask, click: Callable[[Editor, int, int], None] = plain_click
) -> list[float]:
    """Dice on any debris before the first click, and after each."""
    editor.root.evaluate(START_FROM, to_runs(start))
    masks = [editor.mask()]
    for _ in range(CLICKS):
        if spot := middle_of_largest_error(masks[-1], truth):
            editor.choose_class(truth[spot])
            click(editor, *spot)
        masks.append(editor.mask())
    wanted = is_debris(truth)
    return [2 * (found & wanted).sum() / (found.sum() + wanted.sum()) for found in map(is_debris, masks)]


@contextmanager
def painting_in(project: OpenProject) -> Iterator[Editor]:
    painter = add_person(project, "Scripted")
    vote_on_all(project, painter)
    if failures := work(project):
        sys.exit(str(failures))
    with Server(project) as server, sync_playwright() as playwright:
        page = new_context(launch(playwright)).new_page()
        give_sign_in(page.context, server, painter)
        page.goto(f"{server.url}label")
        editor = Editor(page)
        editor.switch_to("paint")
        yield editor


def each_tile(project: OpenProject, editor: Editor) -> Iterator[int]:
    for _ in tiles_of(project):
        tile = editor.wait_for_task("mask")
        editor.wait_until("screen.painter.offer.grid")
        editor.press("j")
        yield tile
        editor.answer("Enter")


def new_project(folder: Path) -> OpenProject:
    return make_project(folder, tiles=0, annotators=1, training={"backbone": "dinov2"})


class Ridge:
    """From standardised patch features to each patch's share of debris, and of high density.

    It is kept apart from the live model, so that the figures move only with the tool.
    """

    def __init__(self, teachers: Sequence[DatasetTile], encoder: Encoder) -> None:
        self.encoder = encoder
        patches = np.concatenate([self._patches(read_picture(tile.image_path)) for tile in teachers])
        self.side = math.isqrt(len(patches) // len(teachers))
        kinds = [(is_debris(truth), truth == HIGH) for truth in map(truth_of, teachers)]
        shares = np.concatenate(
            [
                np.stack([resized(kind, self.side, Image.Resampling.BOX).ravel() for kind in pair], 1)
                for pair in kinds
            ]
        )
        self.mean, self.spread, self.usual = patches.mean(0), patches.std(0) + 1e-3, shares.mean(0)
        rows = (patches - self.mean) / self.spread
        covariance = rows.T @ rows / len(rows) + PENALTY * np.eye(rows.shape[1])
        self.weights = np.linalg.solve(covariance, rows.T @ (shares - self.usual) / len(rows))

    def mask(self, picture: Picture) -> Mask:
        scores = (self._patches(picture) - self.mean) / self.spread @ self.weights + self.usual
        debris, high = (
            resized(
                (grid + ndimage.uniform_filter(grid, 3)) / 2, len(picture.valid), Image.Resampling.BILINEAR
            )
            for grid in scores.T.reshape(2, self.side, self.side)
        )
        return ((debris > THRESHOLD) * np.where(high > debris / 2, HIGH, LOW)).astype(np.uint8)

    def _patches(self, picture: Picture) -> np.ndarray:
        return np.concatenate(self.encoder.features([Source.of(picture)])[0, :, 1:].numpy(), -1)


def resized(raster: np.ndarray, side: int, how: Image.Resampling) -> np.ndarray:
    return np.asarray(Image.fromarray(raster.astype(np.float32)).resize((side, side), how))


def accuracy(folder: Path, tiles: Sequence[DatasetTile], others: Sequence[DatasetTile]) -> dict[str, float]:
    project = new_project(folder)
    for tile in tiles:
        shutil.copy(tile.image_path, folder / "imagery")
    add_imagery(project, folder / "imagery")
    encoder = Workbench(project).encoder
    ridges = [Ridge(random.Random(seed).sample(others, TEACHERS), encoder) for seed in range(DRAWS)]
    truths, helped, blank = {tile.name: truth_of(tile) for tile in tiles}, [], []
    with painting_in(project) as editor:
        for tile_id in each_tile(project, editor):
            shown = tile_now(project, tile_id)
            truth, picture = truths[shown.name], project.picture(shown)
            helped.append([play(editor, ridge.mask(picture), truth) for ridge in ridges])
            blank.append(play(editor, np.zeros_like(truth), truth))
    print(f"Each draw's Dice by clicks:\n{np.mean(helped, 0).round(3)}", file=sys.stderr)
    return {f"dice_{clicks}_clicks": float(np.mean(helped, (0, 1))[clicks]) for clicks in REPORTED} | {
        f"dice_{clicks}_clicks_blank": float(np.mean(blank, 0)[clicks]) for clicks in REPORTED[1:]
    }


def answer_time(folder: Path) -> dict[str, float]:
    """From the press to the end of the frame that shows its mask, by the clock and in the page's CPU time."""
    project = new_project(folder)
    scene = add_scene(project, seed=7, columns=3, rows=3, meters_per_pixel=50 / LARGEST_SIDE)
    with painting_in(project) as editor:
        page, times, spent = editor.page, [], []
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def cpu_ms() -> float:
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            return 1000 * next(one["value"] for one in metrics if one["name"] == "TaskDuration")

        def timed_click(_: Editor, row: int, column: int) -> None:
            page.mouse.move(*editor.to_screen([(column + 0.5, row + 0.5)])[0])
            page.evaluate(TIME_NEXT_PRESS)
            before = cpu_ms()
            page.mouse.down()
            times.append(page.evaluate("pressTime"))
            spent.append(cpu_ms() - before)
            page.mouse.up()

        for tile_id in each_tile(project, editor):
            tile = tile_now(project, tile_id)
            if is_debris(truth := scene.truth(tile.cell_column, tile.cell_row, LARGEST_SIDE)).any():
                play(editor, np.zeros_like(truth), truth, timed_click)
    return {
        "click_p95_ms": float(np.percentile(times, 95)),
        "click_cpu_p95_ms": float(np.percentile(spent, 95)),
    }


def measure(scratch: Path) -> dict[str, float]:
    folder = Path(os.environ.get("DEBRISLAB_DATA", ""), "joplin-labelled")
    if not folder.is_dir():
        sys.exit("Set DEBRISLAB_DATA to a folder that holds joplin-labelled/.")
    dataset = read_dataset(folder)
    tiles = [tile for tile in dataset.split("train") if 0.1 <= is_debris(truth_of(tile)).mean() <= 0.75]
    others = [
        tile
        for split in ("train", "val")
        for tile in dataset.split(split)
        if tile.positive and tile not in tiles
    ]
    return accuracy(scratch / "joplin", tiles, others) | answer_time(scratch / "largest")
