"""A long generated coast where debris is rare, and things that look like it are three times as common.

Debris and look-alikes are laid out alike, in patches and alone, so that having neighbours gives neither away.
Half of the cells with debris hold only a few scattered pieces, on ground that is otherwise unharmed.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from consensus.classes import LOW, Flags, Mask, Pixels
from imagery.scene.canvas import Canvas
from imagery.scene.debris import MATERIAL_SHARES, MATERIALS, draw_debris
from imagery.scene.houses import draw_car
from imagery.scene.plan import CELL_METERS, Plan
from imagery.scene.shapes import Frame, Points, blob, noise
from imagery.scene.terrain import draw_terrain
from imagery.scene.town import draw_town
from imagery.scene.trees import draw_trees

SHEET_CELLS = 20
CELL_PIXELS = 100
DEBRIS_SHARE, CLEARED_SHARE, YARD_SHARE = 0.02, 0.02, 0.04
LONE_SHARE, FAINT_SHARE = 0.3, 0.5


@dataclass(frozen=True)
class Sheet:
    """One square picture of the survey. They lie side by side, west to east."""

    pixels: Pixels
    classes: Mask


def draw_survey(seed: int, sheets: int) -> Iterator[Sheet]:
    rng, shape = np.random.default_rng(seed), (SHEET_CELLS, sheets * SHEET_CELLS)
    layers = np.stack([_strewn(rng, shape, share) for share in (DEBRIS_SHARE, CLEARED_SHARE, YARD_SHARE)])
    for debris, cleared, yards in np.split(layers, sheets, axis=2):
        yield _draw_sheet(rng, debris, cleared, yards)


def _strewn(rng: Generator, shape: tuple[int, int], share: float) -> Flags:
    """Ragged patches, and lone cells. The two southern rows are sea and beach."""
    count, land = round(share * shape[0] * shape[1]), (shape[0] - 2, shape[1])
    exposure = noise(rng, land, 5) + 0.4 * rng.standard_normal(land)
    exposure.flat[rng.choice(exposure.size, round(LONE_SHARE * count), replace=False)] = np.inf
    return np.pad(exposure >= np.sort(exposure, axis=None)[-count], ((0, 2), (0, 0)))


class _GivenPlan(Plan):
    def __init__(self, rng: Generator, hit: Flags) -> None:
        self._hit = hit
        super().__init__(rng, SHEET_CELLS, SHEET_CELLS)

    def _choose_hit_cells(self, *_: object) -> Flags:
        return self._hit


def _draw_sheet(rng: Generator, debris: Flags, cleared: Flags, yards: Flags) -> Sheet:
    """Cleared cells have the storm's bare slabs, flooded pools and fallen trees, but no debris."""
    side = SHEET_CELLS * CELL_PIXELS
    faint = debris & (rng.random(debris.shape) < FAINT_SHARE)
    hit = debris & ~faint
    with_debris, damaged = _GivenPlan(copy.deepcopy(rng), hit), _GivenPlan(rng, hit | cleared)
    canvas = Canvas(draw_terrain(rng, damaged, (side, side)), CELL_PIXELS / CELL_METERS)
    town = draw_town(canvas, rng, damaged)
    for _ in range(2):
        for spot in _spots(rng, yards & ~debris):
            YARDS[rng.integers(len(YARDS))](canvas, rng, spot)
    for spot in _spots(rng, faint):
        canvas.label(_strew(canvas, rng, spot, int(rng.integers(25, 70)), np.pi), LOW)
    if hit.any():
        draw_debris(canvas, rng, with_debris, town.wrecks)
    draw_trees(canvas, rng, damaged, town.trees)
    light = rng.uniform(0.8, 1.15) * rng.uniform(0.95, 1.05, 3)  # Each sheet has its own.
    pixels = (np.asarray(canvas.photograph(rng)) * light.astype(np.float32)).clip(0, 255).astype(np.uint8)
    return Sheet(pixels, np.asarray(canvas.classes))


def _spots(rng: Generator, cells: Flags) -> list[Frame]:
    centres = (np.argwhere(cells)[:, ::-1] + 0.5) * CELL_METERS
    return [Frame(centre + rng.uniform(-12, 12, 2), rng.uniform(0, np.pi)) for centre in centres]


def _strew(canvas: Canvas, rng: Generator, spot: Frame, count: int, disorder: float) -> Points:
    """Pieces of debris's materials, turned by up to `disorder`. Returns their outlines."""
    places = rng.normal(0, (4, 2.5), (count, 2)).clip(-8, 8)
    pieces = [spot.moved(u, v, rng.uniform(0, disorder)) for u, v in places]
    outlines = np.stack([piece.centred(rng.uniform(0.3, 2), rng.uniform(0.05, 0.4)) for piece in pieces])
    canvas.fill_many(outlines, rng.choice(MATERIALS, count, p=MATERIAL_SHARES), rng.uniform(0.25, 0.7, count))
    return outlines


def _building_site(canvas: Canvas, rng: Generator, spot: Frame) -> None:
    """The very pieces that debris is made of, but roughly lined up, on bare earth."""
    canvas.fill(blob(rng, spot, 20, 14), (150, 130, 104, 150), 0)
    _strew(canvas, rng, spot, int(rng.integers(40, 120)), 0.8)


def _heap(canvas: Canvas, rng: Generator, spot: Frame) -> None:
    """Of rocks or of cut brush."""
    colour = rng.choice(np.array([(160, 156, 148), (138, 120, 92)]))
    canvas.fill(blob(rng, spot, 13, 8), colour * 0.55, 0.1)
    for u, v in rng.normal(0, (3, 1.8), (130, 2)):
        piece = spot.moved(u, v, rng.uniform(0, np.pi)).centred(rng.uniform(0.2, 1.2), rng.uniform(0.1, 0.4))
        canvas.fill(piece, colour * rng.uniform(0.7, 1.35), rng.uniform(0.3, 1.5))


def _scrapyard(canvas: Canvas, rng: Generator, spot: Frame) -> None:
    canvas.fill(spot.centred(22, 15), (120, 110, 98, 220), 0)
    for u, v in rng.uniform((-9, -6), (9, 6), (14, 2)):
        draw_car(canvas, rng, spot.moved(u, v, rng.uniform(0, np.pi)))


YARDS = (_building_site, _heap, _scrapyard)
