"""From a dataset folder to a model folder."""

from functools import partial
from pathlib import Path

import torch

from imagery.progress import Progress, silent
from training.data.labels import count_positives, label_notes, usual_tile_meters
from training.fitting.devices import Rank, own_rank
from training.fitting.fine_tuning import FineTuning
from training.fitting.launching import in_step
from training.fitting.preparing import Prepared, Request, prepare
from training.fitting.trainer import fit
from training.model_card import DatasetSummary, ModelCard
from training.model_folder import check_out, write_model
from training.scoring.evaluate import compare_tiles
from training.scoring.pooling import score_tiles
from training.scoring.predict import Segmenter
from training.settings import TrainingSettings


def train_model(
    dataset_folder: Path,
    out: Path,
    settings: TrainingSettings,
    *,
    cache_dir: Path | None = None,
    progress: Progress = silent,
    work_dir: Path | None = None,
    start_from: Path | None = None,
) -> ModelCard:
    """Trains on the train split and chooses the best step on val. The test split plays no part.

    `work_dir` gets the history so far, and until the model is saved a checkpoint, from which a call with the
    same dataset and settings goes on. `start_from` is a model folder: its decoder is trained further, with
    its own backbone, input and prompts whatever `settings` say.
    """
    check_out(out)
    request = Request(dataset_folder, out, settings, cache_dir, work_dir, start_from)
    place = own_rank(settings.devices)
    place.claim_gpu()
    with torch.random.fork_rng():
        prepared = prepare(request, place.processes, progress)
        with in_step(place, partial(_follow, request)):
            run = _fine_tune(prepared, place, progress)
    card = _card(request, prepared, run, progress)
    if place.leads:
        write_model(out, card, prepared.decoder)
        prepared.checkpoint.discard()
    return card


def _follow(request: Request, place: Rank) -> None:
    _fine_tune(prepare(request, place.processes, silent), place, silent)


def _fine_tune(prepared: Prepared, place: Rank, progress: Progress) -> FineTuning:
    run = FineTuning(
        prepared.decoder, prepared.settings, prepared.val_views, prepared.checkpoint, place, progress
    )
    fit(run, prepared.draws, prepared.encoder.backbone.device)
    return run


def _card(request: Request, prepared: Prepared, run: FineTuning, progress: Progress) -> ModelCard:
    train, val = prepared.train, prepared.val
    model = Segmenter(prepared.encoder, prepared.decoder)
    val_counts = compare_tiles(model, [sample.tile for sample in val], progress)
    return ModelCard(
        settings=prepared.settings,
        base_weights=prepared.base_weights,
        started_from=request.start_from.resolve().name if request.start_from else None,
        tile_meters=usual_tile_meters(train),
        dataset=DatasetSummary(
            content_hash=prepared.dataset_hash,
            train_tiles=len(train),
            train_positives=count_positives(train),
            val_tiles=len(val),
            val_positives=count_positives(val),
        ),
        val_scores=score_tiles(val_counts) if val else None,
        best_step=run.best_step,
        history=tuple(run.history),
        notes=label_notes(train, val),
    )
