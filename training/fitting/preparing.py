"""All that comes before a run's first step: the checks, the starting weights and a filled cache."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import torch

from imagery.dataset import read_dataset
from imagery.progress import Progress
from training.backbones.interface import load_backbone
from training.backbones.weights import (
    BaseWeights,
    describe_weights,
    fetch_base_weights,
    fetch_weights,
    find_weights,
)
from training.compute import Compute
from training.data.encoding import CachedEncoder, Encoder
from training.data.labels import check_labels, count_positives
from training.data.samples import Sample, draw_views, pixel_statistics, summarise
from training.data.views import CachedViews, ImageViews
from training.data.visual_prompts import embed_visual_prompts
from training.fitting.checkpoint import Checkpoint
from training.fitting.learners import EncoderLearner, Learner
from training.fitting.schedule import check_schedule, steps_of, steps_to_draw_all, thorough_steps
from training.model_card import DECODER_FILE, read_card
from training.model_folder import load_weights
from training.settings import TrainingSettings

SUITING_TILES = 64
BOUND_TO_DECODER = {"backbone", "input_size", "blocks", "pixel_mean", "pixel_std", "text_prompts", "resize"}
"""The settings that a trained decoder is of no use without."""
KEPT_UNLESS_SET = {"most_text_weight", "dropout"}


@dataclass(frozen=True)
class Request:
    dataset_folder: Path
    out: Path
    settings: TrainingSettings
    cache_dir: Path | None
    work_dir: Path | None
    start_from: Path | None
    train_on: frozenset[str] | None = None
    """For one fold of a cross-validation: the names of its train tiles. It has no val."""


@dataclass(frozen=True)
class Prepared:
    settings: TrainingSettings
    """With every default filled in."""
    base_weights: BaseWeights
    dataset_hash: str
    encoder: Encoder
    learner: Learner
    train: list[Sample]
    val: list[Sample]
    draws: ImageViews
    val_views: ImageViews
    steps_to_draw_all: int
    checkpoint: Checkpoint


def prepare(request: Request, compute: Compute, processes: int, progress: Progress) -> Prepared:
    dataset = read_dataset(request.dataset_folder)
    asked, weights = _starting_point(request, progress)
    dataset_hash = dataset.content_hash  # Now, as the files may change while a long run lasts.
    base = describe_weights(asked.backbone, weights, request.out)
    backbone = load_backbone(base.kind, weights, asked, compute)
    torch.manual_seed(asked.seed)
    decoder = backbone.new_decoder()
    if request.start_from:
        load_weights(decoder, request.start_from / DECODER_FILE)

    samples = summarise([*dataset.split("train"), *dataset.split("val")], progress)
    train = [sample for sample in samples if sample.tile.split == "train"]
    val = [sample for sample in samples if sample.tile.split == "val"]
    if request.train_on:
        train, val = [sample for sample in samples if sample.tile.name in request.train_on], []
    check_labels(train)
    positives = count_positives(train)
    negatives = len(train) - positives
    usual_steps = thorough_steps(positives) if backbone.trained else backbone.usual_steps(positives)
    steps = steps_of(backbone.settings, usual_steps, positives, negatives)
    assert backbone.settings.batch_size
    check_schedule(steps, backbone.settings.batch_size, processes)
    draws = draw_views(train, steps * backbone.settings.batch_size, backbone.settings)
    val_views = [(sample, 0) for sample in val] if count_positives(val) else []
    measured = pixel_statistics(train, progress) if asked.preset == "paper" else {}
    unset = {name: values for name, values in measured.items() if getattr(asked, name) is None}
    backbone.settings = settings = backbone.settings.model_copy(update={"steps": steps, **unset})

    if backbone.trained:
        encoder, as_views = Encoder(backbone), ImageViews
    else:
        encoder, as_views = CachedEncoder(backbone, base.fingerprint, request.cache_dir), CachedViews
        every_use = [*draws, *val_views * min(settings.validations or 1, steps)]
        CachedViews(every_use, encoder, decoder.mask_size).fill_cache(progress)
    if not request.start_from:
        first_draws = [sample.source(view) for sample, view in draws[:SUITING_TILES]]
        decoder.suit(encoder.features(first_draws), positives)
    if backbone.uses_visual_prompts:
        decoder.set_visual_prompts(embed_visual_prompts(train, encoder, progress))

    # The order of the rows decides the draws, and the dataset's hash ignores it.
    deciding = (dataset_hash, [sample.tile.name for sample in train], base.fingerprint, processes)
    identity = hashlib.sha256(repr(deciding).encode())
    identity.update(settings.model_dump_json(exclude={"backbone", "cache_gb", "device"}).encode())
    identity.update((request.start_from / DECODER_FILE).read_bytes() if request.start_from else b"")
    return Prepared(
        settings=settings,
        base_weights=base,
        dataset_hash=dataset_hash,
        encoder=encoder,
        learner=EncoderLearner(decoder, backbone) if backbone.trained else Learner(decoder),
        train=train,
        val=val,
        draws=as_views(draws, encoder, decoder.mask_size),
        val_views=as_views(val_views, encoder, decoder.mask_size),
        steps_to_draw_all=steps_to_draw_all(settings, positives, negatives),
        checkpoint=Checkpoint(request.work_dir, identity.hexdigest()),
    )


def _starting_point(request: Request, progress: Progress) -> tuple[TrainingSettings, Path]:
    """The settings, and the folder of the base weights."""
    if request.start_from is None:
        return request.settings, fetch_weights(request.settings.backbone, progress=progress)
    card = read_card(request.start_from)
    assert not card.settings.trained_blocks
    fetch_base_weights(card.base_weights, progress)
    kept = BOUND_TO_DECODER | {name for name in KEPT_UNLESS_SET if getattr(request.settings, name) is None}
    settings = request.settings.model_copy(update=card.settings.model_dump(include=kept))
    return settings, find_weights(card.base_weights, request.start_from)
