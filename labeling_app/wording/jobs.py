"""A job's outcome in words, for pages and commands: what was done, then what was not, then why."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from db.schema.tables import Job
from db.schema.vocabulary import JobKind, JobState
from debrislab.jobs import facts as of
from debrislab.jobs.requests import Export, FetchWeights, Ingest, MapEvent, Mend, Promote, Score, facts_of
from debrislab.maps.products.report import area_text
from debrislab.messages.counting import counted, in_bytes, named_models
from labeling_app.wording.mending import mend_in_words
from labeling_app.wording.results import (
    backup_in_words,
    export_in_words,
    import_in_words,
    ingest_in_words,
    verdict_in_words,
)

DONE, UNDONE = True, False
Sentences = Iterator[tuple[bool, str]]


@dataclass(frozen=True)
class Outcome:
    verdict: str
    """Never holds users' text."""
    done: list[str]
    undone: list[str]
    causes: list[str]

    def __str__(self) -> str:
        return "\n".join([*self.done, *self.undone, *self.causes])


def outcome_of(job: Job) -> Outcome:
    """Of a job that has ended."""
    went_well = job.state is JobState.DONE
    if job.facts is None or (went_well and job.outcome):  # An older job, or one that a restore ended.
        return Outcome(job.state.value, [job.outcome] * went_well, [], [job.outcome] * (not went_well))
    facts = facts_of(job)
    said = list(KINDS[job.kind].sentences(facts, job))
    done, undone = ([text for side, text in said if side is wanted] for wanted in (DONE, UNDONE))
    if went_well and job.cancel_requested:
        done.append("It was over before Cancel could stop it.")
    causes = [*facts.problems, *filter(None, [job.outcome])]
    if job.state is JobState.CANCELLED:
        verdict = "partly done, then cancelled" if done else "cancelled"
    elif isinstance(facts, of.Ingested) and facts.result.question:
        verdict = "needs your answer"
    elif isinstance(facts, of.Checked) and facts.found:
        verdict = "found problems"
    else:
        verdict = "done" if went_well and not (undone or causes) else "partly done" if done else "failed"
    return Outcome(verdict, done, undone, causes)


def title_of(job: Job) -> str:
    return KINDS[job.kind].title


def event_of(job: Job) -> str:
    """The one that an ingest or a map is about."""
    facts = facts_of(job)
    if isinstance(facts, of.Ingested):
        return facts.result.event or Ingest.of(job).options.event
    return facts.event if isinstance(facts, of.Mapped) else ""


def _prelabels(facts: of.Prelabelled) -> Sentences:
    if facts.prelabelled:
        yield DONE, f"Pre-labelled {counted(facts.prelabelled, 'tile')}, with any finished ones, to compare."
    if facts.prelabel_model and not facts.prelabels_finished:
        yield UNDONE, "Pre-labeling was not finished. It goes on by itself while the app is served."


def _ingest(facts: of.Ingested, job: Job) -> Sentences:
    event = event_of(job)
    if facts.result.took_anything or (facts.finished and not facts.problems):
        yield DONE, ingest_in_words(facts.result)
        if not facts.finished:
            yield UNDONE, "The rest of the imagery was not cut. Ingest the same files again to go on."
    else:
        yield UNDONE, f"No tile was added to event {event}."
        yield from ((UNDONE, note) for note in facts.result.notes)


def _export(facts: of.Exported, job: Job) -> Sentences:
    if facts.result:
        yield DONE, export_in_words(facts.result)
    elif facts.finished:
        yield DONE, f"Exported the training set of model {Export.of(job).model_id}."
    else:
        yield UNDONE, "Nothing was exported."


def _retrain(facts: of.Retrained, job: Job) -> Sentences:
    if facts.trained is None:
        resume = " The run was kept for Resume." * facts.can_resume
        yield UNDONE, f"No model was made, and the round stays open.{resume}"
        return
    if facts.next_round is None:
        yield DONE, f"Model {facts.trained} was trained and saved."
        yield UNDONE, "It was not promoted, and the round stays open. Compare and promote it under Models."
        return
    verdict = f"Model {facts.trained}: {facts.verdict}"
    yield from ((DONE, said) for said in (facts.test_score, verdict, facts.weighing) if said)
    if facts.added is None:
        yield DONE, f"Round {facts.next_round} is open, and takes over the unfinished tiles."
        yield UNDONE, "Choosing its new tiles was not finished. It tops itself up from the pool."
    else:
        tiles = f"{counted(facts.added, 'new tile')} and {facts.carried_over or 0:,} carried over"
        yield DONE, f"Round {facts.next_round} is open with {tiles}."
        if facts.added and not facts.ranked:
            yield (
                UNDONE,
                f"Model {facts.trained} had not ranked the pool, so it did not choose the new tiles.",
            )
    yield from _prelabels(facts)


def _promotion(facts: of.Promoted, job: Job) -> Sentences:
    if facts.imported:
        yield DONE, f"Imported the published model as model {facts.imported}."
    elif job.kind is JobKind.IMPORT_MODEL:
        yield UNDONE, "No model was imported."
        return
    if facts.promoted:
        yield DONE, f"Model {facts.promoted} now pre-labels the round."
    else:
        model_id = facts.imported or Promote.of(job).model_id
        yield UNDONE, f"Model {model_id} was not promoted, so pre-labels stay as they were."
    yield from _prelabels(facts)


def _scoring(facts: of.Scored, job: Job) -> Sentences:
    request = Score.of(job)
    models = named_models(request.model_ids)
    tile, tab = ("test tile", "All models") if request.on_test else ("val tile", "Compare")
    if facts.finished:
        yield DONE, f"Scored {models} on {counted(facts.tiles, tile)}."
    else:
        yield UNDONE, f"Scoring {models} was not finished. {tab} says which tiles it covers."


def _download(facts: of.Facts, job: Job) -> Sentences:
    asked = FetchWeights.of(job)
    what = "the published model" if asked.published else f"the {asked.backbone} weights"
    if facts.finished:
        yield DONE, f"This computer now has {what}."
    else:
        yield UNDONE, f"The download of {what} was not finished."


def _deletion(facts: of.Freed, job: Job) -> Sentences:
    if facts.finished:
        yield DONE, f"Deleted {named_models(facts.model_ids)}, which freed {in_bytes(facts.size)}."
    elif facts.model_ids:
        yield DONE, f"Deleted {named_models(facts.model_ids)}."
        yield UNDONE, "Not all of the space was freed. The next retrain or deletion frees the rest."
    else:
        yield UNDONE, "No model was deleted."


def _compacting(facts: of.Freed, job: Job) -> Sentences:
    if facts.model_ids:
        sets = counted(len(facts.model_ids), "training set")
        yield DONE, f"Compacted {sets}, which freed {in_bytes(facts.size)}."
    elif facts.finished and not facts.problems:
        yield DONE, "No training set holds copies."
    if not facts.finished:
        yield UNDONE, "Some training sets still hold copies. Compact again to go on."


def _label_import(facts: of.LabelsImported, job: Job) -> Sentences:
    result = facts.result
    if result.events or (facts.finished and (result.is_dry_run or result.unchanged or not facts.problems)):
        yield DONE, import_in_words(result)
        if result.events:
            yield DONE, f"On tiles of: {', '.join(sorted(result.events))}."
        if result.step:
            yield DONE, "History can undo this import."
        if not facts.finished:
            yield UNDONE, "The rest of the labels were not imported. Import the same files again to go on."
    else:
        yield UNDONE, "No label was imported."


def _map(facts: of.Mapped, job: Job) -> Sentences:
    if facts.took_zones:
        yield DONE, f"The uploaded zones are now among those of {facts.event}."
    subject = f"{facts.event or 'the event'} with model {MapEvent.of(job).model_id}"
    if facts.finished:
        yield DONE, f"Mapped {area_text(facts.mapped_m2)} of {subject}."
    else:
        yield UNDONE, f"The map of {subject} was not finished."


def _mend(facts: of.Mended, job: Job) -> Sentences:
    return mend_in_words(Mend.of(job).plan, facts)


def _backup(facts: of.BackedUp, job: Job) -> Sentences:
    if facts.written is None:
        yield UNDONE, "No backup was made."
        return
    yield DONE, backup_in_words(facts.written)
    if facts.deleted:
        yield DONE, f"Deleted {counted(facts.deleted, 'older backup')}."
    if not facts.finished and not facts.written.unread:
        yield UNDONE, "Older backups were not cleared away."


def _check(facts: of.Checked, job: Job) -> Sentences:
    if facts.finished:
        yield DONE, "\n".join([verdict_in_words(facts.checked, facts.found), *facts.notes])
    else:
        yield UNDONE, "The check was not finished, so it says nothing of the project."


@dataclass(frozen=True)
class Kind:
    title: str
    sentences: Callable[[Any, Job], Sentences]


KINDS = {
    JobKind.INGEST: Kind("ingest", _ingest),
    JobKind.EXPORT: Kind("export", _export),
    JobKind.RETRAIN: Kind("retrain", _retrain),
    JobKind.PROMOTE: Kind("promotion", _promotion),
    JobKind.SCORE: Kind("scoring", _scoring),
    JobKind.IMPORT_MODEL: Kind("model import", _promotion),
    JobKind.FETCH_WEIGHTS: Kind("download", _download),
    JobKind.DELETE_MODELS: Kind("deletion", _deletion),
    JobKind.COMPACT: Kind("compacting", _compacting),
    JobKind.IMPORT_LABELS: Kind("label import", _label_import),
    JobKind.MAP: Kind("map", _map),
    JobKind.MEND: Kind("change of imagery", _mend),
    JobKind.BACKUP: Kind("backup", _backup),
    JobKind.CHECK: Kind("check", _check),
}
