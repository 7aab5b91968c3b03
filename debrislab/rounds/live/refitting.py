"""The chore that fits a live model, and puts it in the last one's place."""

import hashlib
import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from consensus.classes import Mask
from db.models import catalogue
from db.models.lessons import labels_stand, lesson_tiles
from db.models.predictions import store_prediction, tiles_lacking_live_prelabel
from db.schema.tables import Model, Tile
from db.tiles.rounds import open_round_id
from debrislab.backup.checksums import record_checksums
from debrislab.messages.counting import counted
from debrislab.rounds.live.attempts import (
    LEAST_POSITIVES,
    Attempt,
    deciding_settings,
    forget_attempt,
    note_attempt,
)
from debrislab.rounds.live.judging import judge_against, judge_alone
from debrislab.rounds.live.retiring import remove_retired, retire_live_model
from debrislab.rounds.live.studying import study
from debrislab.rounds.model_files import LEARNT_FILE, LIVE_PREFIX, MODELS, names_learnt
from debrislab.rounds.predicting import masks_of
from debrislab.rounds.promotion import Verdict
from debrislab.worker.workbench import Workbench
from imagery.files.atomic import write_whole
from training.model_card import DatasetSummary, ModelCard
from training.model_folder import write_model
from training.ridge.examples import Example, count_answers
from training.ridge.fitting import RidgeFit, fit_ridge
from training.ridge.folds import folds_of
from training.ridge.head import RidgeHead
from training.scoring.pooling import assess
from training.scoring.predict import Segmenter

FOLDS = 5
FIRST_PRELABELS = 8
"""They are stored with the model, so that whoever claims a tile just then gets one."""
MOST_CONTESTED = 40
"""Tiles that the current model is scored on. It may have an encoder of its own."""


@dataclass(frozen=True)
class Saved:
    model: Model
    prelabels: list[tuple[Tile, Mask, Mask]]


def refit(bench: Workbench) -> int:
    project, saved = bench.project, None
    if not project.settings.rounds.live_model:
        with project.store.write() as session:
            retire_live_model(project, session)
        forget_attempt(project)
        remove_retired(project)
        return 1
    with project.store.read() as session:
        lesson, rival = lesson_tiles(session), catalogue.current_model(session)
        leads = catalogue.live_model(session) is not None
    # Also while they are too few, so that little is left to do when there are enough.
    if (studied := study(bench, lesson)) is None:
        return 1
    verdict, fit = _fit(bench, [example for _, example in studied], rival, leads)
    if fit:
        saved = _save(bench, studied, fit, verdict.reason, hashlib.sha256(repr(lesson).encode()).hexdigest())
    with project.store.write_politely() as session:
        current = catalogue.current_model(session)
        if (current and current.id) != (rival and rival.id) or not labels_stand(session, lesson):
            return 1  # It is still due.
        retire_live_model(project, session)
        if saved:
            saved.model.round_id = open_round_id(session)
            catalogue.add_model(session, saved.model)
            for tile, mask, sure in saved.prelabels:
                store_prediction(session, tile, saved.model.id, mask, sure)
    model_id, settings = saved.model.id if saved else None, deciding_settings(project)
    note_attempt(
        project, Attempt(settings=settings, lesson=lesson, model_id=model_id, verdict=verdict.reason)
    )
    remove_retired(project)
    return 1


def _fit(
    bench: Workbench, examples: Sequence[Example], rival: Model | None, leads: bool
) -> tuple[Verdict, RidgeFit | None]:
    """The fit only if it may pre-label."""
    learnt = names_learnt(bench.project.folder, rival) if rival else set()
    if learnt is None:
        return Verdict(
            False, "The current model's training set is missing, so no fair contest is possible."
        ), None
    positive = [index for index, one in enumerate(examples) if one.positive]
    fresh = [index for index in positive if examples[index].name not in learnt][:MOST_CONTESTED]
    if len(fresh) < LEAST_POSITIVES:
        unseen = f" that model {rival.id} has not learnt from" if rival else ""
        needs = f"It needs {counted(LEAST_POSITIVES, 'complete train tile')} with debris{unseen}"
        return Verdict(False, f"{needs}, and has {len(fresh)}."), None
    fit = fit_ridge(examples, folds_of(examples, FOLDS), bench.encoder)
    verdict = judge_alone(fit.held_out[positive], bench.project.settings.rounds.first_model_min_dice)
    if verdict.promote and rival:
        other = bench.segmenter(rival)
        answer = partial(other.encoder.backbone.compute.in_parts, other.decoder)
        rivals = count_answers([examples[index] for index in fresh], other.encoder, answer)[:, 0]
        leads |= isinstance(other.decoder, RidgeHead)
        places = [examples[index].block for index in fresh]
        verdict = judge_against(fit.held_out[fresh], rivals, places, rival.id, leads=leads)
    return verdict, fit if verdict.promote else None


def _save(
    bench: Workbench, studied: Sequence[tuple[Tile, Example]], fit: RidgeFit, verdict: str, digest: str
) -> Saved:
    project, tiles = bench.project, [tile for tile, _ in studied]
    folder = project.folder / MODELS / f"{LIVE_PREFIX}{secrets.token_hex(6)}"
    positives = sum(example.positive for _, example in studied)
    write_model(folder, _card(bench, folder, tiles, fit, positives, digest), bench.encoder.backbone, fit.head)
    write_whole(folder / LEARNT_FILE, "".join(f"{tile.name}\n" for tile in tiles).encode())
    record_checksums(folder)
    with project.store.read() as session:
        first = tiles_lacking_live_prelabel(session, None, FIRST_PRELABELS + len(bench.unreadable))
    read = bench.pictures(first, FIRST_PRELABELS)
    answers = Segmenter(bench.encoder, fit.head).probabilities(picture for _, picture in read)
    model = Model(
        folder=project.stored_path(folder),
        dataset_folder="",
        dataset_hash=digest,
        backbone=project.settings.training.backbone,
        verdict=f"A live model of {counted(len(tiles), 'tile')}. {verdict}",
        live=True,
    )
    pairs = zip(read, answers, strict=True)
    return Saved(model, [(tile, *masks_of(chances, picture)) for (tile, picture), chances in pairs])


def _card(
    bench: Workbench, folder: Path, tiles: Sequence[Tile], fit: RidgeFit, positives: int, digest: str
) -> ModelCard:
    sides = (
        one.meters_per_pixel and round(one.meters_per_pixel * max(one.width, one.height), 3) for one in tiles
    )
    meters, count = Counter(sides).most_common(1)[0]
    return ModelCard(
        settings=bench.encoder.backbone.settings,
        base_weights=bench.frozen.base_for(folder),
        head="ridge",
        tile_meters=meters if count > len(tiles) / 2 else None,
        dataset=DatasetSummary(
            content_hash=digest,
            train_tiles=len(tiles),
            train_positives=positives,
            val_tiles=0,
            val_positives=0,
        ),
        cross_validated=assess(fit.held_out, [tile.block for tile in tiles]),
        notes=(
            f"This is a live model: a ridge, fitted in seconds on {counted(positives, 'tile')} with debris.",
        ),
    )
