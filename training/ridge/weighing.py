"""A fine-tuned decoder against a ridge on the same labels: the better one becomes the model."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np

from consensus.scores import Confusion, confidence_in_higher_dice, dice
from imagery.progress import Progress
from training.backbones.interface import Decoder
from training.data.encoding import Encoder
from training.data.labels import FEW_POSITIVES, MIN_TRAIN_TILES, count_positives, label_notes
from training.data.samples import Sample, read_tile
from training.fitting.preparing import Prepared, Request
from training.model_card import ModelCard, Weighing
from training.ridge.examples import Example, count_answers
from training.ridge.fitting import clear_weight, fit_ridge, middle_of_the_best, moments_of, solve, weighted
from training.ridge.folds import folds_of
from training.scoring.evaluate import scored_on_val
from training.scoring.pooling import assess
from training.scoring.predict import Segmenter

FOLDS = 3
CLEARLY = 0.975
"""The 95% interval of the difference lies above 0."""
MOST_OF_EACH_KIND = 400
"""Tiles with debris, and without. A ridge has stopped gaining long before."""

FineTune = Callable[[Request, Progress], Decoder]


def weigh(
    request: Request,
    prepared: Prepared,
    card: ModelCard,
    blocks: Mapping[str, str],
    fine_tune: FineTune,
    progress: Progress,
) -> tuple[ModelCard, Decoder]:
    """`card` is the decoder's. It stays as it is where the labels are too few to hold any back."""
    encoder, decoder = prepared.encoder, prepared.learner.decoder
    by_folds = count_positives(prepared.val) < FEW_POSITIVES
    train = _examples(prepared.train, blocks, progress)
    examples = [*train, *_examples(prepared.val, blocks, progress)] if by_folds else train
    folds = folds_of(examples, FOLDS)
    if len(examples) - np.bincount(folds).max() < MIN_TRAIN_TILES:
        return card, decoder
    turns, total = count(1), 2 * len(set(folds))
    fit = fit_ridge(examples, folds, encoder, lambda: progress("Fitting a ridge", next(turns), total))
    ridge = fit.head
    if by_folds:  # Val helps to choose, but is never learnt from.
        moments = moments_of(train, encoder, clear_weight(train))
        ridge = solve(moments, encoder.backbone, float(ridge.threshold))
        counts = _cross_validate(request, card.best_step, examples, folds, encoder, fine_tune, progress)
        chosen = middle_of_the_best(weighted(counts, examples).sum(0))
        decoder.set_background_offset(decoder.background_offsets[chosen])
        ridges, decoders = weighted(fit.held_out, examples), weighted(counts[:, chosen], examples)
        dices = dice(ridges.sum(0)) or 0, dice(decoders.sum(0)) or 0
        # So few tiles often favour the decoder by chance, and it varies far more from run to run.
        places = [one.block for one in examples]
        keeps_ridge = confidence_in_higher_dice(decoders, ridges, places) < CLEARLY
        held_out = fit.held_out if keeps_ridge else counts[:, chosen]
        card = card.model_copy(update={"cross_validated": assess(held_out, places)})
    else:
        dices = _scored(card, prepared, ridge, progress).val_dice or 0, card.val_dice or 0
        keeps_ridge = dices[0] > dices[1]
    judged = [one.positive for one in examples] if by_folds else [bool(one.densities) for one in prepared.val]
    weighing = Weighing(
        cross_validated=by_folds,
        tiles=len(judged),
        positives=sum(judged),
        ridge_dice=dices[0],
        decoder_dice=dices[1],
        kept="ridge" if keeps_ridge else "decoder",
    )
    card = card.model_copy(update={"weighing": weighing})
    if not keeps_ridge:
        return _scored(card, prepared, decoder, progress), decoder
    return _scored(_of_the_ridge(card, prepared, train), prepared, ridge, progress), ridge


def _examples(samples: Sequence[Sample], blocks: Mapping[str, str], progress: Progress) -> list[Example]:
    shuffled = sorted(samples, key=lambda sample: sample.picture_hash)
    kinds = ([one for one in shuffled if bool(one.densities) is positive] for positive in (True, False))
    chosen, examples = [sample for kind in kinds for sample in kind[:MOST_OF_EACH_KIND]], list[Example]()
    for sample in chosen:
        progress("Reading tiles", len(examples), len(chosen))
        name = sample.tile.name
        examples.append(Example.of(name, blocks.get(name, name), sample.source(), read_tile(sample.tile)[1]))
    return examples


def _cross_validate(
    request: Request,
    best_step: int,
    examples: Sequence[Example],
    folds: Sequence[int],
    encoder: Encoder,
    fine_tune: FineTune,
    progress: Progress,
) -> Confusion:
    """(tiles, offsets, 3, 3). Each fold's decoder sees its tiles about as often as the one that was kept."""
    total, counts = len(set(folds)), dict[Example, Confusion]()
    steps = math.ceil(best_step * (total - 1) / total)
    settings = request.settings.model_copy(update={"steps": steps, "epochs": None, "devices": 1})
    for fold in range(total):

        def show(step: str, done: int, of: int, fold: int = fold) -> None:
            progress(f"Cross-validating the decoder, fold {fold + 1} of {total}", done, of)

        held_out = [one for one, own in zip(examples, folds, strict=True) if own == fold]
        others = frozenset(one.name for one in examples) - {one.name for one in held_out}
        decoder = fine_tune(replace(request, settings=settings, work_dir=None, train_on=others), show)
        answer = partial(encoder.backbone.compute.in_parts, Segmenter(encoder, decoder).decoder)
        counts.update(
            zip(held_out, count_answers(held_out, encoder, answer, decoder.background_offsets), strict=True)
        )
    return np.stack([counts[example] for example in examples])


def _scored(card: ModelCard, prepared: Prepared, head: Decoder, progress: Progress) -> ModelCard:
    return scored_on_val(card, Segmenter(prepared.encoder, head), prepared.val, progress)


def _of_the_ridge(card: ModelCard, prepared: Prepared, train: Sequence[Example]) -> ModelCard:
    assert card.dataset
    learnt = {"train_tiles": len(train), "train_positives": sum(example.positive for example in train)}
    return card.model_copy(
        update={
            "head": "ridge",
            "dataset": card.dataset.model_copy(update=learnt),
            "started_from": None,
            "best_step": 0,
            "history": (),
            "notes": label_notes(prepared.train, prepared.val, 0, by_steps=False),
        }
    )
