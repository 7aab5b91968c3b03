"""The time and memory of the whole `debrislab map` command, beside the encoder alone."""

import json
import math
import time
from pathlib import Path

import numpy as np
import torch
from scipy import ndimage
from transformers import Dinov2Model

from benchmarks.survey_parts.command import run_debrislab
from benchmarks.survey_parts.rasters import noaa_like
from imagery.ingest import Mosaic, grid_for, open_source
from tests.training.scenes import write_tiles
from training.backbones.weights import fetch_weights, find_weights
from training.compute import Compute
from training.fitting.train import train_model
from training.model_card import read_card
from training.quiet import quiet_libraries
from training.settings import TrainingSettings

CELL_METERS = 50
TRAINING_SIDE = 2000
SPLITS = ["train", "train", "train", "val"] * 6
DEBRIS_PERCENTILES = (83, 93)
BATCH_SIZES = (2, 4, 8, 16)
BARE_PICTURES = 32
"""Timed at each batch size, before and after the map."""


def measure(folder: Path, side: int, model: Path | None) -> dict[str, float]:
    model = model or trained_on(noaa_like(folder / "training.tif", TRAINING_SIDE), folder)
    _, tenth_mb, _ = _run_map(model, noaa_like(folder / "tenth.tif", round(side / math.sqrt(10))))
    raster = noaa_like(folder / "whole.tif", side)
    before = _bare_pass_seconds(model)
    seconds, peak_mb, summary = _run_map(model, raster)
    bare = (before + _bare_pass_seconds(model)) / 2
    cells = summary["mapped_m2"] / CELL_METERS**2
    return {
        "map_overhead": seconds / (cells * bare),
        "map_seconds": seconds,
        "map_cells": cells,
        "bare_pass_ms": 1000 * bare,
        "map_debris_share": summary["debris_m2"] / summary["mapped_m2"],
        "map_memory_growth": peak_mb / tenth_mb,
        "map_peak_mb": peak_mb,
        "map_tenth_peak_mb": tenth_mb,
    }


def trained_on(raster: Path, folder: Path) -> Path:
    """To take bright ground for debris: another decoder would leave nothing to outline, or only noise."""
    fetch_weights("dinov2")
    source = open_source(raster)
    with Mosaic(grid_for(source, CELL_METERS), [source]) as mosaic:
        cells = mosaic.read(mosaic.cells()).values()
    tiles = [cell.pixels for cell in sorted(cells, key=lambda cell: -cell.valid.sum())]
    light = [ndimage.gaussian_filter(pixels[..., 1].astype(float), 8) for pixels in tiles]
    limits = np.percentile(light[: len(SPLITS)], DEBRIS_PERCENTILES)
    masks = [np.digitize(values, limits).astype(np.uint8) for values in light]
    dataset = write_tiles(folder / "dataset", list(zip(SPLITS, tiles, masks, strict=False)))
    train_model(dataset, folder / "model", TrainingSettings(backbone="dinov2"), cache_dir=folder / "cache")
    return folder / "model"


def _run_map(model: Path, raster: Path) -> tuple[float, float, dict[str, float]]:
    """Seconds from the start of the process to its end, its peak megabytes, and summary.json."""
    out = raster.with_suffix(".map")
    seconds, peak_mb = run_debrislab("map", model, raster, "--out", out, "--tile-meters", CELL_METERS)
    return seconds, peak_mb, json.loads((out / "summary.json").read_bytes())


@torch.inference_mode()
def _bare_pass_seconds(model: Path) -> float:
    """transformers' forward pass for one picture that is ready in memory, at the best batch size.

    It runs the blocks that the map needs, in the map's precision.
    """
    card, compute = read_card(model), Compute.choose()
    precision, weights = getattr(torch, compute.precision), find_weights(card.base_weights, model)
    with quiet_libraries():
        encoder = Dinov2Model.from_pretrained(weights, num_hidden_layers=card.settings.blocks[-1] + 1)
    encoder.to(compute.device, precision).eval()
    size = card.settings.input_size
    pictures = torch.randn(BARE_PICTURES, 3, size, size, device=compute.device, dtype=precision)

    def seconds(batch_size: int) -> float:
        start = time.perf_counter()
        for batch in pictures.split(batch_size):
            encoder(batch).pooler_output.cpu()
        return time.perf_counter() - start

    encoder(pictures[:4])
    return min(map(seconds, BATCH_SIZES)) / BARE_PICTURES
