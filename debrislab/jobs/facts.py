"""What a job of each kind has achieved so far. That is its result, however it ends.

A fact about the database is written in the transaction that makes it true. One about a file follows the
file, so a kill in between claims too little, and never too much.
"""

from collections import Counter

from pydantic import BaseModel

from debrislab.backup.writing import WrittenBackup
from debrislab.ingest.options import IngestResult
from debrislab.transfer.choosing import ExportResult
from debrislab.transfer.importing import ImportResult


class Facts(BaseModel):
    finished: bool = False
    """Its main work reached the end."""
    problems: list[str] = []
    """What it had to leave out, each with its cause."""


class Prelabelled(Facts):
    prelabel_model: int | None = None
    """Set once there is pre-labeling to do. The model can't be deleted meanwhile."""
    prelabelled: int = 0
    prelabels_finished: bool = False


class Ingested(Facts):
    result: IngestResult = IngestResult()


class Promoted(Prelabelled):
    imported: int | None = None
    promoted: int | None = None


class Retrained(Prelabelled):
    can_resume: bool = False
    trained: int | None = None
    weighing: str = ""
    verdict: str = ""
    test_score: str = ""
    next_round: int | None = None
    carried_over: int | None = None
    ranked: bool = False
    added: int | None = None


class Exported(Facts):
    result: ExportResult | None = None


class LabelsImported(Facts):
    result: ImportResult = ImportResult()


class Scored(Facts):
    tiles: int = 0


class Mapped(Facts):
    event: str = ""
    took_zones: bool = False
    mapped_m2: float = 0


class Mended(Facts):
    steps: list[int] = []
    """In the history."""
    backup: str | None = None
    """Its path in the project, if a removal took labels."""
    removed: int = 0
    recut: int = 0
    unchanged: int = 0
    """Tiles for which the files that stay give the very same pixels."""


class BackedUp(Facts):
    written: WrittenBackup | None = None
    deleted: int = 0


class Checked(Facts):
    checked: Counter[str] = Counter()
    found: int = 0
    notes: list[str] = []


class Freed(Facts):
    model_ids: list[int] = []
    size: int = 0
