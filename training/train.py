"""From a dataset folder to a model folder."""

import math
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import save

from consensus.classes import DEBRIS_CLASSES
from consensus.errors import DebrislabError
from imagery.atomic import require_unused, whole_folder, write_whole
from imagery.dataset import read_dataset
from imagery.progress import Progress, silent
from training.backbones.interface import Decoder, load_backbone
from training.encoding import CachedEncoder
from training.evaluate import compare_tiles
from training.fitting import FineTuning, fit
from training.model_card import DECODER_FILE, DatasetSummary, ModelCard, write_card
from training.predict import Segmenter
from training.samples import CachedViews, Sample, draw_views, encode_views, survey
from training.scoring import score_tiles
from training.settings import TrainingSettings
from training.visual_prompts import embed_visual_prompts
from training.weights import describe_weights, fetch_weights

MIN_TRAIN_TILES = 2
FEW_POSITIVES = 10
MAX_DRAWS = 25_000_000


def train_model(
    dataset_folder: Path,
    out: Path,
    settings: TrainingSettings,
    *,
    cache_dir: Path | None = None,
    progress: Progress = silent,
) -> ModelCard:
    """Trains on the train split and chooses the best step on val. The test split plays no part."""
    _check_out(out)
    dataset = read_dataset(dataset_folder)
    weights = fetch_weights(settings.backbone)
    content_hash = dataset.content_hash  # Now, as the files may change while a long run lasts.
    base = describe_weights(settings.backbone, weights, out)
    backbone = load_backbone(base.kind, weights, settings)
    encoder = CachedEncoder(backbone, base.fingerprint, cache_dir)

    with torch.random.fork_rng():
        torch.manual_seed(settings.seed)
        decoder = backbone.new_decoder()
        samples = survey([*dataset.split("train"), *dataset.split("val")], progress)
        train = [sample for sample in samples if sample.tile.split == "train"]
        val = [sample for sample in samples if sample.tile.split == "val"]
        _check_labels(train)
        run = _fine_tune(encoder, decoder, train, val, progress)

    val_counts = compare_tiles(Segmenter(encoder, decoder), [sample.tile for sample in val], progress)
    card = ModelCard(
        settings=run.settings,
        base_weights=base,
        tile_meters=_usual_tile_meters(train),
        dataset=DatasetSummary(
            content_hash=content_hash,
            train_tiles=len(train),
            train_positives=_positives(train),
            val_tiles=len(val),
            val_positives=_positives(val),
        ),
        val_scores=score_tiles(val_counts) if val else None,
        best_step=run.best_step,
        history=tuple(run.history),
        notes=_notes(train, val),
    )
    state = {name: tensor.cpu().contiguous() for name, tensor in decoder.state_dict().items()}
    with whole_folder(out) as folder:
        write_whole(folder / DECODER_FILE, save(state))
        write_card(card, folder)
    return card


def _fine_tune(
    encoder: CachedEncoder,
    decoder: Decoder,
    train: Sequence[Sample],
    val: Sequence[Sample],
    progress: Progress,
) -> FineTuning:
    settings = encoder.backbone.settings
    if settings.epochs and settings.batch_size:
        steps = math.ceil(settings.epochs * len(train) / settings.batch_size)
        settings = settings.model_copy(update={"steps": steps})
    run = FineTuning(decoder, settings, progress)
    if run.steps * run.batch_size > MAX_DRAWS:
        raise DebrislabError(
            f"{run.steps:,} steps of {run.batch_size} tiles pass the limit of {MAX_DRAWS:,} tiles drawn in "
            "one run. Lower steps or epochs."
        )
    train_views = draw_views(train, run.steps * run.batch_size, settings)
    val_views = [(sample, 0) for sample in val] if _positives(val) else []
    encode_views([*train_views, *val_views], encoder, progress)
    if encoder.backbone.uses_visual_prompts:
        decoder.set_visual_prompts(embed_visual_prompts(train, encoder, progress))
    size = decoder.output_size
    fit(
        run,
        CachedViews(train_views, encoder, size),
        CachedViews(val_views, encoder, size),
        encoder.backbone.device,
    )
    return run


def _check_out(out: Path) -> None:
    try:
        require_unused(out)
        nearest = next(parent for parent in out.resolve().parents if parent.exists())
        tempfile.TemporaryDirectory(dir=nearest).cleanup()
    except OSError as error:
        raise DebrislabError(f"{out} can't be written ({error.strerror}). Choose another folder.") from error


def _check_labels(train: Sequence[Sample]) -> None:
    if len(train) < MIN_TRAIN_TILES:
        raise DebrislabError(
            f"There are too few labels to train on: the train split needs at least {MIN_TRAIN_TILES} "
            f"finished tiles and has {len(train)}. Label more tiles, then train again."
        )
    if not _positives(train):
        raise DebrislabError(
            f"None of the {len(train)} train tiles has debris in its mask, so there is nothing to learn. "
            "Label some tiles with debris, then train again."
        )


def _positives(samples: Sequence[Sample]) -> int:
    return sum(bool(sample.densities) for sample in samples)


def _usual_tile_meters(train: Sequence[Sample]) -> float | None:
    """The ground size of most train tiles; None if no size has a majority."""
    meters, count = Counter(sample.tile.tile_meters for sample in train).most_common(1)[0]
    return meters if count > len(train) / 2 else None


def _notes(train: Sequence[Sample], val: Sequence[Sample]) -> tuple[str, ...]:
    notes = []
    if not _positives(val):
        cause = "No val tile holds debris" if val else "There are no val tiles"
        notes.append(f"{cause}, so this model has no Dice and is its run's last step, not its best.")
    elif _positives(val) < FEW_POSITIVES:
        notes.append(f"Debris is in only {_positives(val)} of the val tiles, so the scores are rough.")
    if _positives(train) < FEW_POSITIVES:
        notes.append(f"Debris is in only {_positives(train)} of the train tiles. More will help.")
    if _positives(train) == len(train):
        notes.append("Every train tile holds debris, so expect false alarms on clear ground.")
    notes += [
        f"No train tile holds {density.name.lower()} debris, so the model has not learned it."
        for density in DEBRIS_CLASSES
        if not any(density.value in sample.densities for sample in train)
    ]
    if len({sample.tile.tile_meters for sample in train}) > 1:
        notes.append("The train tiles don't all cover the same ground size.")
    return tuple(notes)
