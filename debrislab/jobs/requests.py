"""What can be asked of a job. A kind of job is one class here, its facts, and the function that does it."""

from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from db.schema.tables import Job
from db.schema.vocabulary import JobKind
from debrislab.ingest.options import IngestOptions
from debrislab.jobs import facts
from debrislab.mending.plans import Plan
from debrislab.transfer.exporting import DATASET
from debrislab.transfer.importing import ImportOptions
from imagery.ingest import Url
from imagery.ingest.locations import Listing
from training.settings import Preset

Result = TypeVar("Result", bound=facts.Facts)


class Request(BaseModel, Generic[Result]):
    """It is stored in the job's row, from which the job's own process reads it."""

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True)
    kind: ClassVar[JobKind]
    achieves: ClassVar[type[facts.Facts]]
    work: ClassVar[str]
    """A function of the context and the request. By name, so that a job loads torch only if it needs it."""
    leaves_room: ClassVar[bool] = True
    """False if it may run however full the project's disk is."""

    @classmethod
    def of(cls, job: Job) -> Self:
        return cls.model_validate(job.arguments)


class Ingest(Request[facts.Ingested]):
    kind, achieves, work = JobKind.INGEST, facts.Ingested, "debrislab.ingest.job:run_ingest"
    paths: list[str]
    options: IngestOptions
    typed: list[Url | Listing] = Field(default=[], exclude=True, repr=False)
    """Never stored: a URL may be signed, and the web app must fetch nothing and follow no list."""


class Export(Request[facts.Exported]):
    kind, achieves, work = JobKind.EXPORT, facts.Exported, "debrislab.transfer.export_job:run_export"
    include_held: bool = False
    format: str = DATASET
    names: bool = False
    unlabelled: bool = False
    blank: bool = False
    model_id: int | None = None
    """That model's training set, in place of today's labels."""


class ImportLabels(Request[facts.LabelsImported]):
    kind, achieves = JobKind.IMPORT_LABELS, facts.LabelsImported
    work = "debrislab.transfer.import_job:run_label_import"
    batch: str
    options: ImportOptions
    lead_id: int | None = None


class FetchWeights(Request[facts.Facts]):
    kind, achieves, work = JobKind.FETCH_WEIGHTS, facts.Facts, "debrislab.rounds.weights:run_fetch"
    backbone: str
    published: bool = False
    """The paper's model too."""


class Retrain(Request[facts.Retrained]):
    kind, achieves, work = JobKind.RETRAIN, facts.Retrained, "debrislab.rounds.retrain:run_retrain"
    resume: bool = False
    """Goes on with the dataset of a run that was stopped, instead of freezing today's."""
    preset: Preset | None = None
    """In place of the project's, or of the stopped run's."""


class ImportModel(Request[facts.Promoted]):
    kind, achieves, work = JobKind.IMPORT_MODEL, facts.Promoted, "debrislab.rounds.model_import:run_import"
    file: str | None = None
    """Without one, from the hub."""


class Promote(Request[facts.Promoted]):
    kind, achieves, work = JobKind.PROMOTE, facts.Promoted, "debrislab.rounds.prelabel:run_promotion"
    model_id: int


class Score(Request[facts.Scored]):
    kind, achieves, work = JobKind.SCORE, facts.Scored, "debrislab.rounds.scoring:run_scoring"
    model_ids: list[int]
    on_test: bool = False


class DeleteModels(Request[facts.Freed]):
    kind, achieves, work = JobKind.DELETE_MODELS, facts.Freed, "debrislab.rounds.freeing:run_deletion"
    leaves_room = False
    model_ids: list[int]
    maps: list[tuple[int, int]]
    """Those that the lead was shown, by the ids of model and flight."""


class Compact(Request[facts.Freed]):
    kind, achieves, work = JobKind.COMPACT, facts.Freed, "debrislab.rounds.freeing:run_compacting"
    leaves_room = False


class MapEvent(Request[facts.Mapped]):
    kind, achieves, work = JobKind.MAP, facts.Mapped, "debrislab.maps.events.job:run_event_map"
    flight_id: int = Field(validation_alias=AliasChoices("flight_id", "event_id"))
    """Jobs that were stored before there were flights name the event, whose flight has the same id."""
    model_id: int
    new_zones: str | None = None
    """As `offer_layers` named them."""
    zones_layers: list[str] = []
    zones_layer: str | None = None
    """Only in jobs of version 0.1.0, which recorded the layer of an event's zones nowhere else."""
    drop_zones: list[str] = []
    hit_area: float | None = None
    new_roads: str | None = None
    roads_layer: str | None = None
    drop_roads: bool = False
    since_id: int | None = None
    """The flight to compare with."""


class Mend(Request[facts.Mended]):
    kind, achieves, work = JobKind.MEND, facts.Mended, "debrislab.mending.job:run_mend"
    leaves_room = False
    plan: Plan
    lead_id: int | None = None
    undoes: int | None = None


class BackUp(Request[facts.BackedUp]):
    kind, achieves, work = JobKind.BACKUP, facts.BackedUp, "debrislab.backup.jobs:run_backup"
    leaves_room = False


class Check(Request[facts.Checked]):
    kind, achieves, work = JobKind.CHECK, facts.Checked, "debrislab.backup.jobs:run_check"
    leaves_room = False


REQUESTS: dict[JobKind, type[Request[Any]]] = {
    request.kind: request
    for of_a_result in Request.__subclasses__()
    for request in of_a_result.__subclasses__()
}


def facts_of(job: Job, unsaved: dict[str, Any] | None = None) -> facts.Facts:
    return REQUESTS[job.kind].achieves.model_validate((job.facts or {}) | (unsaved or {}))
