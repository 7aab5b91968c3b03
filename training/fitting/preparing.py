"""All that comes before a run's first step: the checks, the starting weights and a filled cache."""

import hashlib
import math
from dataclasses import dataclass
from pathlib import Path

import torch

from consensus.errors import DebrislabError
from imagery.dataset import read_dataset
from imagery.progress import Progress
from training.backbones.interface import Decoder, load_backbone
from training.backbones.weights import (
    BaseWeights,
    describe_weights,
    fetch_base_weights,
    fetch_weights,
    find_weights,
)
from training.data.encoding import CachedEncoder
from training.data.labels import check_labels, count_positives
from training.data.samples import CachedViews, Sample, draw_views, encode_views, summarise
from training.data.visual_prompts import embed_visual_prompts
from training.fitting.checkpoint import Checkpoint
from training.model_card import DECODER_FILE, read_card
from training.model_folder import load_decoder
from training.settings import TrainingSettings

MAX_DRAWS = 25_000_000
SUITING_TILES = 64
BOUND_TO_DECODER = {"backbone", "input_size", "blocks", "pixel_mean", "pixel_std", "text_prompts"}
"""The settings that a trained decoder is of no use without."""


@dataclass(frozen=True)
class Request:
    dataset_folder: Path
    out: Path
    settings: TrainingSettings
    cache_dir: Path | None
    work_dir: Path | None
    start_from: Path | None


@dataclass(frozen=True)
class Prepared:
    settings: TrainingSettings
    """With every default filled in."""
    base_weights: BaseWeights
    dataset_hash: str
    encoder: CachedEncoder
    decoder: Decoder
    train: list[Sample]
    val: list[Sample]
    draws: CachedViews
    val_views: CachedViews
    checkpoint: Checkpoint


def prepare(request: Request, processes: int, progress: Progress) -> Prepared:
    dataset = read_dataset(request.dataset_folder)
    settings, weights = _starting_point(request, progress)
    dataset_hash = dataset.content_hash  # Now, as the files may change while a long run lasts.
    base = describe_weights(settings.backbone, weights, request.out)
    backbone = load_backbone(base.kind, weights, settings)
    encoder = CachedEncoder(backbone, base.fingerprint, request.cache_dir)
    torch.manual_seed(settings.seed)
    decoder = backbone.new_decoder()
    if request.start_from:
        load_decoder(decoder, request.start_from)

    samples = summarise([*dataset.split("train"), *dataset.split("val")], progress)
    train = [sample for sample in samples if sample.tile.split == "train"]
    val = [sample for sample in samples if sample.tile.split == "val"]
    check_labels(train)
    steps = settings.steps or backbone.default_steps(count_positives(train))
    settings, draw_count = _schedule(backbone.settings, steps, len(train), processes)
    draws = draw_views(train, draw_count, settings)
    val_views = [(sample, 0) for sample in val] if count_positives(val) else []
    encode_views([*draws, *val_views], encoder, progress)
    if not request.start_from:
        first_draws = [sample.source(view) for sample, view in draws[:SUITING_TILES]]
        decoder.suit(encoder.features(first_draws), count_positives(train))
    if backbone.uses_visual_prompts:
        decoder.set_visual_prompts(embed_visual_prompts(train, encoder, progress))

    # The order of the rows decides the draws, and the dataset's hash ignores it.
    deciding = (dataset_hash, [sample.tile.name for sample in train], base.fingerprint, processes)
    identity = hashlib.sha256(repr(deciding).encode())
    identity.update(settings.model_dump_json(exclude={"backbone", "cache_gb"}).encode())
    identity.update((request.start_from / DECODER_FILE).read_bytes() if request.start_from else b"")
    return Prepared(
        settings=settings,
        base_weights=base,
        dataset_hash=dataset_hash,
        encoder=encoder,
        decoder=decoder,
        train=train,
        val=val,
        draws=CachedViews(draws, encoder, decoder.output_size),
        val_views=CachedViews(val_views, encoder, decoder.output_size),
        checkpoint=Checkpoint(request.work_dir, identity.hexdigest()),
    )


def _starting_point(request: Request, progress: Progress) -> tuple[TrainingSettings, Path]:
    """The settings, and the folder of the base weights."""
    if request.start_from is None:
        return request.settings, fetch_weights(request.settings.backbone, progress=progress)
    card = read_card(request.start_from)
    fetch_base_weights(card.base_weights, progress)
    settings = request.settings.model_copy(update=card.settings.model_dump(include=BOUND_TO_DECODER))
    return settings, find_weights(card.base_weights, request.start_from)


def _schedule(
    settings: TrainingSettings, steps: int, train_tiles: int, processes: int
) -> tuple[TrainingSettings, int]:
    """The settings with epochs turned into steps, and how many tiles the run draws."""
    batch_size = settings.batch_size
    assert batch_size
    if settings.epochs:
        steps = math.ceil(settings.epochs * train_tiles / batch_size)
    if steps * batch_size > MAX_DRAWS:
        raise DebrislabError(
            f"{steps:,} steps of {batch_size} tiles pass the limit of {MAX_DRAWS:,} tiles drawn in "
            "one run. Lower steps or epochs."
        )
    if batch_size % processes:
        raise DebrislabError(
            f"A batch of {batch_size} tiles can't be shared evenly by {processes} devices. "
            "Change batch_size or the number of devices."
        )
    return settings.model_copy(update={"steps": steps}), steps * batch_size
