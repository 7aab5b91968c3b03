"""Completing a few strokes of each class over a tile, by a small classifier fitted to those strokes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.special import softmax
from skimage.color import rgb2lab

from consensus.classes import NO_DATA, NO_DEBRIS, Flags, Mask, Pixels, with_no_data
from consensus.errors import DebrislabError

Floats = NDArray[np.float32]

UNMARKED = NO_DATA
WORKING_SIDE = 512
SAMPLES_PER_CLASS = 4000
HIDDEN_UNITS = 48
# BLAS keeps products this small on one thread. Its threads make them many times slower on a busy server.
BATCH = 128
STEPS = 700
LEARNING_RATE = 0.04
JITTER = 0.2
WEIGHT_DECAY = 1e-3
SMOOTHING = 1.0


@dataclass(frozen=True)
class TileTexture:
    """What the classifier knows of a tile. It takes most of the time, and serves for every stroke."""

    features: Floats
    """(height, width, features) at the working size, each standardised."""
    valid: Flags


def describe(pixels: Pixels, valid: Flags) -> TileTexture:
    """Colour, busyness and nearness to something that stands out, each at several scales."""
    if not valid.all():
        # The edge of the data would otherwise be the sharpest feature of the tile.
        nearest = ndimage.distance_transform_edt(~valid, return_distances=False, return_indices=True)
        pixels = pixels[tuple(nearest)]
    image = Image.fromarray(pixels)
    image.thumbnail((WORKING_SIDE, WORKING_SIDE), Image.Resampling.BOX, reducing_gap=None)
    lab = np.moveaxis(rgb2lab(np.asarray(image)).astype(np.float32), 2, 0)
    blur = ndimage.gaussian_filter

    colours = [blur(channel, sigma) for sigma in (0.7, 3, 10) for channel in lab]
    lightness = lab[0]
    edges = _edges(lightness)
    ground = np.stack([_ground(channel) for channel in lab])
    contrast = np.linalg.norm(blur(lab, (0, 0.6, 0.6)) - ground, axis=0)
    bright = ndimage.white_tophat(lightness, 5)
    dark = ndimage.black_tophat(lightness, 5)
    hue_edges = _edges(lab[1]) + _edges(lab[2])
    textures = [
        blur(layer, sigma) for layer in (edges, contrast, bright, dark, hue_edges) for sigma in (1, 2.5, 6)
    ]
    textures += [
        blur(ndimage.maximum_filter(layer, size), 1) for layer in (contrast, bright) for size in (3, 7)
    ]
    features = np.stack([*colours, *ground, *map(np.log1p, textures)], axis=-1)
    features = (features - features.mean((0, 1))) / (features.std((0, 1)) + 1e-3)
    return TileTexture(features.astype(np.float32), valid)


def _edges(channel: Floats) -> Floats:
    slopes = (ndimage.correlate1d(channel, [-0.5, 0, 0.5], axis) for axis in (0, 1))
    edges: Floats = np.hypot(*slopes)
    return edges


def _ground(channel: Floats) -> Floats:
    """The channel without whatever is small: a wide median, taken on a coarse grid for speed."""
    return _resized(ndimage.median_filter(channel[::4, ::4], 9), channel.shape)


def complete_scribbles(texture: TileTexture, marks: Mask) -> Mask:
    """The mask that `marks` suggest. They hold a class where there is a stroke, and UNMARKED elsewhere.

    Marked pixels keep their class, and the same marks always give the same mask.
    """
    marks = with_no_data(marks, texture.valid)
    classes = np.setdiff1d(marks, UNMARKED)
    if NO_DEBRIS not in classes or len(classes) < 2:
        raise DebrislabError("Scribble both on debris and on something that is not debris.")
    rng = np.random.default_rng(0)
    height, width, _ = texture.features.shape
    samples = []
    for value in classes:
        rows, columns = np.nonzero(marks == value)
        chosen = rng.integers(len(rows), size=SAMPLES_PER_CLASS)
        samples.append(
            texture.features[
                rows[chosen] * height // marks.shape[0], columns[chosen] * width // marks.shape[1]
            ]
        )
    targets = np.eye(len(classes), dtype=np.float32).repeat(SAMPLES_PER_CLASS, axis=0)
    inputs = np.concatenate(samples)
    # Jitter keeps a handful of strokes from being learnt by heart.
    weights = _fit(inputs + JITTER * rng.standard_normal(inputs.shape, np.float32), targets, rng)

    rows_of_features = texture.features.reshape(height * width, -1)
    batches = np.array_split(rows_of_features, range(BATCH, height * width, BATCH))
    chances = softmax(np.concatenate([_forward(weights, batch)[1] for batch in batches]), axis=1)
    planes = [
        _resized(ndimage.gaussian_filter(plane, SMOOTHING), marks.shape)
        for plane in chances.T.reshape(-1, height, width)
    ]
    kind = classes[1:][np.argmax(planes[1:], axis=0)]
    completed = np.where(planes[0] < 0.5, kind, NO_DEBRIS)
    return with_no_data(np.where(marks == UNMARKED, completed, marks), texture.valid)


def _resized(plane: Floats, shape: tuple[int, ...]) -> Floats:
    return np.asarray(Image.fromarray(plane).resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def _forward(weights: list[Floats], inputs: Floats) -> tuple[Floats, Floats]:
    """The hidden layer, and a score for each class."""
    first, first_bias, second, second_bias = weights
    hidden = np.maximum(inputs @ first + first_bias, 0)
    return hidden, hidden @ second + second_bias


def _fit(inputs: Floats, targets: Floats, rng: np.random.Generator) -> list[Floats]:
    """One hidden layer, by stochastic gradient descent with momentum. The web process has no torch."""
    features, classes = inputs.shape[1], targets.shape[1]
    shapes = [(features, HIDDEN_UNITS), (1, HIDDEN_UNITS), (HIDDEN_UNITS, classes), (1, classes)]
    weights = [0.1 * rng.standard_normal(shape, np.float32) for shape in shapes]
    velocities = [np.zeros_like(weight) for weight in weights]
    for step, chosen in enumerate(rng.integers(len(inputs), size=(STEPS, BATCH))):
        batch = inputs[chosen]
        hidden, scores = _forward(weights, batch)
        error = (softmax(scores, axis=1) - targets[chosen]) / BATCH
        hidden_error = (error @ weights[2].T) * (hidden > 0)
        gradients = [batch.T @ hidden_error, hidden_error.sum(0), hidden.T @ error, error.sum(0)]
        for weight, velocity, gradient in zip(weights, velocities, gradients, strict=True):
            velocity *= 0.9
            velocity -= LEARNING_RATE * (1 - step / STEPS) * (gradient + WEIGHT_DECAY * weight)
            weight += velocity
    return weights
