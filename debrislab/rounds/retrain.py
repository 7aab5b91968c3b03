"""The end of a round: freeze a dataset, train, score, then choose and pre-label the next round."""

from pathlib import Path

from consensus.errors import DebrislabError
from db.history.sweeps import catch_up
from db.models import catalogue
from db.models.lessons import blocks_of_opened
from db.schema.tables import Model
from db.schema.vocabulary import Split
from db.tiles import rounds
from debrislab.backup.checksums import record_checksums
from debrislab.jobs.context import JobContext
from debrislab.jobs.facts import Retrained
from debrislab.jobs.requests import Retrain
from debrislab.messages.counting import counted
from debrislab.project.status import project_models, project_status
from debrislab.rounds.choosing import fill_round
from debrislab.rounds.live.retiring import promote_over_live
from debrislab.rounds.model_files import DATASETS, MODELS
from debrislab.rounds.prelabel import prelabel, prelabel_head_of_queue
from debrislab.rounds.promotion import Contender, Verdict, judge
from debrislab.rounds.ranking import rank_pool
from debrislab.rounds.scoring import score_alike
from debrislab.rounds.training_run import TrainingRun
from debrislab.rounds.training_sets import freeze_training_set
from debrislab.rounds.unneeded_files import remove_unneeded
from imagery.dataset import read_dataset
from imagery.dataset.links import LINKS
from imagery.files.atomic import remove_whole
from training.backbones.weights import fetch_weights
from training.fitting.train import train_model
from training.model_card import read_card
from training.settings import BadSetting


def run_retrain(context: JobContext, request: Retrain) -> None:
    project = context.project
    fetch_weights(project.settings.training.backbone, progress=context.progress)
    model = _train(context, project_status(project).round, request)
    weighing = read_card(project.folder / model.folder).weighing
    val_dice, verdict = _judge(context, model, has_weighed=weighing is not None)
    context.progress("Ending the round", 0, 0)  # The last moment at which Cancel leaves it open.
    with project.store.write() as session, context.recording(Retrained, session) as facts:
        stored = catalogue.get_model(session, model.id)
        stored.val_dice, stored.verdict = val_dice, verdict.reason
        if verdict.promote:
            promote_over_live(project, session, model.id)
        current = catalogue.current_model(session)
        facts.verdict, facts.prelabel_model = verdict.reason, current.id if current else None
        facts.weighing = str(weighing or "")
        facts.next_round = next_round = rounds.start_next_round(session)
    catch_up(project.store)
    carried_over, ranked = project_status(project).count(round=next_round), False

    try:
        # People go on with the tiles carried over. However many those are, the new ones come soon.
        prelabel_head_of_queue(context, project.settings.rounds.tiles)
        # Promoted or not: a model too rough to paint from still finds debris far better than chance.
        rank_pool(context, model)
        ranked = True
    finally:
        added = fill_round(project, is_new=True)
        with context.recording(Retrained) as facts:
            facts.carried_over, facts.ranked, facts.added = carried_over, ranked, added
    prelabel(context)
    (on_test,) = score_alike(context, [model], Split.TEST)
    with context.recording(Retrained) as facts:
        facts.test_score = f"Model {model.id}: {on_test}" if on_test.tiles else ""
        facts.finished = True


def _judge(context: JobContext, model: Model, *, has_weighed: bool) -> tuple[float | None, Verdict]:
    """With its val Dice. A live model is no rival where the run has just weighed a ridge of its own."""
    project = context.project
    with project.store.read() as session:
        others = [catalogue.current_model(session), None if has_weighed else catalogue.live_model(session)]
    models = [model, *filter(None, others)]
    cards = [read_card(project.folder / one.folder) for one in models]
    new, *rivals = map(Contender, [one.id for one in models], cards, score_alike(context, models, Split.VAL))
    return new.on_val.dice, judge(new, rivals, project.settings.rounds.first_model_min_dice)


def _train(context: JobContext, round_id: int, request: Retrain) -> Model:
    project, settings, resume = context.project, context.project.settings.training, request.resume
    run, name = TrainingRun(project), f"round-{round_id:03d}-job-{context.job_id}"
    if resume and not run.can_resume:
        raise DebrislabError("No retrain was stopped midway, so there is none to resume. Start a new one.")
    if resume and request.preset not in (None, run.preset or settings.preset):
        raise DebrislabError(
            f"The stopped run has the preset {run.preset or settings.preset}. Resume it without naming "
            "another, or start a new one."
        )
    folder, dataset = project.folder / MODELS / name, project.folder / DATASETS / name
    if not resume:
        remove_whole(run.dataset)
        run.set_preset(request.preset)
    settings = settings.model_copy(update={"preset": run.preset or settings.preset})
    remove_unneeded(project)
    try:
        if not resume:
            frozen = freeze_training_set(project, run.dataset, context.progress)
            context.say(f"Training on {counted(frozen.tiles, 'complete tile')}. {frozen.why_left_out()}")
        with context.recording(Retrained) as facts:
            facts.can_resume = True
        card = train_model(
            run.dataset,
            folder,
            settings,
            cache_dir=project.cache_folder,
            progress=context.progress,
            note=context.say,
            work_dir=run.work,
            start_from=_imported_start(context),
            ridge_blocks=_blocks(context) if project.settings.rounds.live_model else None,
        )
    except DebrislabError as error:
        # Its cause may be mended, such as weights on a disk that is unplugged, and the steps taken are kept.
        if not (resume or (run.can_resume and run.has_checkpoint)):
            run.discard()
            with context.recording(Retrained) as facts:
                facts.can_resume = False
            remove_unneeded(project)
        if isinstance(error, BadSetting):
            raise BadSetting(f"{error} Settings are under [training] in debrislab.toml.") from error
        raise
    for note in card.notes:
        context.say(note)

    record_checksums(folder)
    record_checksums(run.dataset)
    dataset.parent.mkdir(exist_ok=True)
    with context.recording(Retrained) as facts:
        facts.can_resume = False
    run.dataset.rename(dataset)
    run.discard()
    model = Model(
        round_id=round_id,
        folder=project.stored_path(folder),
        dataset_folder=f"{DATASETS}/{name}",
        shares_pictures=(dataset / LINKS).exists(),  # Not if an older debrislab began the run.
        dataset_hash=read_dataset(dataset).content_hash,
        backbone=settings.backbone,
        val_dice=card.val_dice,
        verdict="not promoted, as the retrain stopped before it was scored.",
    )
    with project.store.write() as session, context.recording(Retrained, session) as facts:
        catalogue.add_model(session, model)
        facts.trained = model.id
    return model


def _blocks(context: JobContext) -> dict[str, str]:
    with context.project.store.read() as session:
        return blocks_of_opened(session)


def _imported_start(context: JobContext) -> Path | None:
    """The newest imported model of the project's backbone, if there is one."""
    project = context.project
    for model in project_models(project):
        if model.imported and model.backbone == project.settings.training.backbone:
            return project.folder / model.folder
    return None
