"""From a dataset folder to a model folder."""

import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

import torch

from imagery.progress import Progress, silent
from training.backbones.interface import Decoder
from training.compute import Compute, Note, log
from training.data.labels import count_positives, label_notes, usual_tile_meters
from training.fitting.devices import Rank, own_rank
from training.fitting.fine_tuning import FineTuning
from training.fitting.launching import in_step
from training.fitting.pace import note_pace
from training.fitting.preparing import Prepared, Request, prepare
from training.fitting.trainer import fit
from training.model_card import DatasetSummary, ModelCard
from training.model_folder import check_out, write_model
from training.ridge.weighing import weigh
from training.scoring.evaluate import scored_on_val
from training.scoring.predict import Segmenter
from training.settings import Device, TrainingSettings


def train_model(
    dataset_folder: Path,
    out: Path,
    settings: TrainingSettings,
    *,
    cache_dir: Path | None = None,
    progress: Progress = silent,
    note: Note = log.warning,
    work_dir: Path | None = None,
    start_from: Path | None = None,
    ridge_blocks: Mapping[str, str] | None = None,
) -> ModelCard:
    """Trains on the train split and chooses the best step on val. The test split plays no part.

    `work_dir` gets the history so far, and until the model is saved a checkpoint, from which a call with the
    same dataset and settings goes on. `start_from` is the folder of a model with a frozen encoder: its
    decoder is trained further, with its own backbone, input and prompts whatever `settings` say. `note` hears
    of trouble with a GPU. With `ridge_blocks`, each tile's ground block by its name, a quick run's decoder is
    weighed against a ridge, and the better is kept.
    """
    check_out(out)
    request = Request(dataset_folder, out, settings, cache_dir, work_dir, start_from)
    place = own_rank(settings.devices, settings.device)
    place.claim_gpu()
    compute = Compute.choose(settings.device, note=note)
    on_cuda = compute.device.type == "cuda"
    with torch.random.fork_rng(devices=[torch.cuda.current_device()] if on_cuda else []):
        prepared = prepare(request, compute, place.processes, progress)
        place = replace(place, device=cast(Device, compute.device.type))
        with in_step(place, partial(_follow, request)):
            run = _fine_tune(request, prepared, place, progress)
        card, head = _card(request, prepared, run, progress), prepared.learner.decoder
        is_quick = prepared.settings.preset == "quick" and not prepared.encoder.backbone.trained
        if place.leads and is_quick and ridge_blocks is not None:
            card, head = weigh(request, prepared, card, ridge_blocks, partial(_alone, compute), progress)
    if place.leads:
        write_model(out, card, prepared.encoder.backbone, head)
        prepared.checkpoint.discard()
    return card


def _alone(compute: Compute, request: Request, progress: Progress) -> Decoder:
    prepared = prepare(request, compute, 1, progress)
    fit(FineTuning(prepared, Rank(device=cast(Device, compute.device.type)), progress), prepared.draws)
    return prepared.learner.decoder


def _follow(request: Request, place: Rank) -> None:
    prepared = prepare(request, Compute.choose(place.device), place.processes, silent)
    _fine_tune(request, prepared, place, silent)


def _fine_tune(request: Request, prepared: Prepared, place: Rank, progress: Progress) -> FineTuning:
    run, encoder = FineTuning(prepared, place, progress), prepared.encoder
    first_step, began = run.step, time.monotonic()
    fit(run, prepared.draws)
    encoder.backbone.compute.place(encoder.backbone.model)  # Lightning leaves what it trained on the CPU.
    if encoder.backbone.trained:
        seconds, tiles = time.monotonic() - began, (run.step - first_step) * len(prepared.draws) // run.steps
    else:
        seconds, tiles = encoder.seconds * encoder.backbone.thorough_cost(), encoder.encoded
    if place.leads and request.cache_dir:
        note_pace(request.cache_dir, request.settings.backbone, seconds, tiles)
    return run


def _card(request: Request, prepared: Prepared, run: FineTuning, progress: Progress) -> ModelCard:
    train, val = prepared.train, prepared.val
    draws = prepared.draws.views[: run.best_step * len(prepared.draws) // run.steps]
    drawn = list({sample.tile.name: sample for sample, _ in draws}.values())
    card = ModelCard(
        settings=prepared.settings,
        base_weights=prepared.base_weights,
        started_from=request.start_from.resolve().name if request.start_from else None,
        tile_meters=usual_tile_meters(train),
        dataset=DatasetSummary(
            content_hash=prepared.dataset_hash,
            train_tiles=len(drawn),
            train_positives=count_positives(drawn),
            val_tiles=len(val),
            val_positives=count_positives(val),
        ),
        best_step=run.best_step,
        history=tuple(run.history),
        notes=label_notes(train, val, len(train) - len(drawn)),
    )
    return scored_on_val(card, Segmenter(prepared.encoder, prepared.learner.decoder), val, progress)
