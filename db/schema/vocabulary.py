"""The fixed words that the tables store."""

from enum import IntFlag, StrEnum, auto


class Role(StrEnum):
    ANNOTATOR = "annotator"
    LEAD = "lead"


class Split(StrEnum):
    TRAIN = "train"
    VAL = "val"
    TEST = "test"
    NEITHER = "neither"  # It shows ground of both train and val, so it is not learnt from or scored on.


class Stage(StrEnum):
    VOTE = "vote"
    MASK = "mask"
    CORRECTION = "correction"  # A lead's final mask. Only drafts are stored under it.


class TileState(StrEnum):
    POOL = "pool"
    VOTING = "voting"
    PAINTING = "painting"
    HELD = "held"
    COMPLETE = "complete"
    EXCLUDED = "excluded"


UNFINISHED = (TileState.VOTING, TileState.PAINTING)
FINISHED = (TileState.COMPLETE, TileState.EXCLUDED)


class DecisionKind(StrEnum):
    CONSENSUS = "consensus"
    MAJORITY = "majority"
    ONE_MASK = "one-mask"
    REGIONS = "regions"
    PAINTED = "painted"
    IMPORTED = "imported"
    KEEP = "keep"  # The mask of a decision that a revision had reopened.
    EXCLUDE = "exclude"
    FINISH = "finish"
    SEND_BACK = "send-back"
    OPINION = "opinion"


SETTLING = frozenset(
    {
        DecisionKind.CONSENSUS,
        DecisionKind.MAJORITY,
        DecisionKind.ONE_MASK,
        DecisionKind.REGIONS,
        DecisionKind.PAINTED,
        DecisionKind.IMPORTED,
        DecisionKind.KEEP,
    }
)
"""The decisions that carry a final mask."""
FINAL = SETTLING | {DecisionKind.EXCLUDE}
"""The others are requests, which add up and leave the tile to its answers."""


class ReviewReason(IntFlag):
    """Why a tile may deserve a lead's look."""

    SPLIT_VOTE = auto()
    LONE_REGION = auto()
    LOW_OR_HIGH = auto()
    BLANK_DIFFERS = auto()
    MODEL_DIFFERS = auto()
    FLAGGED = auto()
    REOPENED = auto()


class GoldUse(StrEnum):
    PRACTICE = "practice"
    CHECK = "check"


class JobKind(StrEnum):
    INGEST = "ingest"
    EXPORT = "export"
    RETRAIN = "retrain"
    PRELABEL = "prelabel"  # Only in older projects: the worker does it now.
    PROMOTE = "promotion"
    SCORE = "scoring"
    IMPORT_MODEL = "import-model"
    FETCH_WEIGHTS = "fetch-weights"
    DELETE_MODELS = "delete-models"
    COMPACT = "compact"
    IMPORT_LABELS = "import-labels"
    MAP = "map"
    MEND = "mend"
    BACKUP = "backup"
    CHECK = "check"


class JobState(StrEnum):
    STARTING = "starting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


LIVE_JOB_STATES = (JobState.STARTING, JobState.RUNNING)


class StepKind(StrEnum):
    """What an entry of the history is."""

    RULES = "rules"
    LEAVE_OUT = "leave-out"
    DECIDE = "decide"
    IMPORT = "import"
    ADD_TILES = "add-tiles"
    RETURN_TILES = "return-tiles"
    SAMPLE = "sample"
    RENAME = "rename"
    FLIGHT = "flight"
    SPLIT = "split"
    REMOVE = "remove"


class ChangeKind(StrEnum):
    """What a step did to one tile."""

    DECIDED = "decided"
    UNDECIDED = "undecided"
    ANSWERED = "answered"
    WITHDREW = "withdrew"
    FIXED_N = "fixed-n"
    MADE_GOLD = "made-gold"
    UNMADE_GOLD = "unmade-gold"
    DISMISSED = "dismissed"
    JOINED = "joined"
    RETURNED = "returned"


class SweepKind(StrEnum):
    """What has changed for many tiles at once."""

    FEWER_ANNOTATORS = "fewer-annotators"
    MORE_ANNOTATORS = "more-annotators"
    RULE = "rule"
    PERSON = "person"
    MODEL = "model"
    ROUND = "round"
    TEST_SET = "test-set"
    TRAINING_SET = "training-set"
    RELIABILITY = "reliability"
