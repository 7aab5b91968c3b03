"""The schema. A change here needs a migration in `migrations/versions`. Times are Unix seconds."""

import datetime
import enum
import secrets
import time
from typing import Annotated, Any, ClassVar

from sqlalchemy import ColumnElement, Double, Enum, ForeignKey, Index, MetaData, UniqueConstraint, text
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from db.column_types import WHOLE, Day, Json, Text
from db.schema.vocabulary import (
    ChangeKind,
    DecisionKind,
    GoldUse,
    JobKind,
    JobState,
    Role,
    Split,
    Stage,
    StepKind,
    SweepKind,
    TileState,
)

Id = Annotated[int, mapped_column(primary_key=True)]
Now = Annotated[float, mapped_column(insert_default=time.time)]
Off = Annotated[bool, mapped_column(insert_default=False)]
Count = Annotated[int, mapped_column(insert_default=0)]
TileId = Annotated[int, mapped_column(ForeignKey("tiles.id"))]
FlightId = Annotated[int, mapped_column(ForeignKey("flights.id"))]
UserId = Annotated[int, mapped_column(ForeignKey("users.id"))]
_IDS_NEVER_REUSED = {"sqlite_autoincrement": True}  # Browsers keep unsent work under these ids.


def _index_where_set(*columns: str) -> Index:
    """Of the few rows whose last column is not null."""
    is_set = text(f"{columns[-1]} IS NOT NULL")
    return Index(None, *columns, sqlite_where=is_set, postgresql_where=is_set)


class Base(DeclarativeBase):
    # SQLite can only alter constraints that have names.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        enum.Enum: Enum(
            enum.Enum, native_enum=False, length=20, values_callable=lambda words: [w.value for w in words]
        ),
        datetime.date: Day,
        float: Double,
        int: WHOLE,
        str: Text,
        dict[str, Any]: Json,
        list[int]: Json,
        list[str]: Json,
    }


class ProjectRecord(Base):
    """The one row about the project as a whole."""

    __tablename__ = "project"
    uuid: Mapped[str] = mapped_column(primary_key=True)
    rules: Mapped[dict[str, Any]]  # The settings that the tiles' states were derived under.
    guidelines: Mapped[str | None]
    served_url: Mapped[str | None]
    ticket_key: Mapped[str] = mapped_column(
        insert_default=lambda: secrets.token_hex()
    )  # See db.queue.tickets.


class User(Base):
    __tablename__ = "users"
    __table_args__ = (_IDS_NEVER_REUSED,)
    id: Mapped[Id]
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    role: Mapped[Role]
    disabled: Mapped[Off]
    left_out: Mapped[Off]  # Their answers are kept, but count for nothing.
    active_at: Mapped[float | None]  # Of their last answer in the editor.
    password_hash: Mapped[str | None]
    # Their name in exports. It is random, so nothing that is known of them gives it away.
    pseudonym: Mapped[str] = mapped_column(insert_default=lambda: f"annotator-{secrets.token_hex(5)}")

    @property
    def is_lead(self) -> bool:
        return self.role is Role.LEAD


class Token(Base):
    __tablename__ = "tokens"
    sha256: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[UserId]
    is_invite: Mapped[bool]
    expires_at: Mapped[float]
    used_at: Mapped[float | None]
    browser: Mapped[str | None]  # The hash of a secret of the browser that used it.


class Event(Base):
    __tablename__ = "events"
    __table_args__ = (_IDS_NEVER_REUSED,)
    id: Mapped[Id]
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    is_test: Mapped[Off]
    epsg: Mapped[int | None]
    tile_meters: Mapped[float | None]
    depths: Mapped[dict[str, Any] | None]  # Of its debris, as a lead gave them. See consensus.volumes.


class Flight(Base):
    """One pass over an event's ground, which may take several days."""

    __tablename__ = "flights"
    __table_args__ = (UniqueConstraint("event_id", "name_key"), _IDS_NEVER_REUSED)
    id: Mapped[Id]
    event_id: Mapped[int] = mapped_column(ForeignKey("events.id"))
    name: Mapped[str]
    name_key: Mapped[str]
    date: Mapped[datetime.date | None]  # Its first day.
    is_before: Mapped[Off]  # Its tiles are `BeforeTile`s.
    is_first: Mapped[Off]  # Of the labelled ones. Its tiles' names leave out the flight's.
    event: Mapped[Event] = relationship(lazy="joined", innerjoin=True)

    @property
    def title(self) -> str:
        """Tells it from every other flight of the project."""
        return self.event.name if self.is_first else f"{self.event.name}, {self.name}"


class SourceFile(Base):
    __tablename__ = "sources"
    sha256: Mapped[str] = mapped_column(primary_key=True)
    event_id: Mapped[int] = mapped_column(ForeignKey("events.id"))
    flight_id: Mapped[FlightId]
    path: Mapped[str]  # Relative if it is inside the project, which can be moved.
    record: Mapped[dict[str, Any]]
    flight: Mapped[Flight] = relationship(lazy="joined")


class Round(Base):
    """The newest round is the open one."""

    __tablename__ = "rounds"
    id: Mapped[Id]
    opened_at: Mapped[Now]


class Tile(Base):
    __tablename__ = "tiles"
    __table_args__ = (
        UniqueConstraint("flight_id", "origin"),
        Index(None, "event_id", "origin"),
        Index(None, "votes_wanted", "queue_place"),
        Index(None, "masks_wanted", "queue_place"),
        Index(None, "state", "split", "shuffle"),
        _index_where_set("state", "interest"),
        _IDS_NEVER_REUSED,
    )
    id: Mapped[Id]
    event_id: Mapped[int] = mapped_column(ForeignKey("events.id"))
    flight_id: Mapped[FlightId]
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    stem: Mapped[str]  # The name it asked for. It differs where that one was taken.
    origin: Mapped[str]  # Its cell, or its part of a plain image.
    cell_column: Mapped[int | None]
    cell_row: Mapped[int | None]
    longitude: Mapped[float | None]
    latitude: Mapped[float | None]
    block: Mapped[str]  # What its split is hashed from.
    split: Mapped[Split]
    shuffle: Mapped[int]  # A fixed random order, so that samples need no table scan.
    content_hash: Mapped[str] = mapped_column(index=True)
    source_hashes: Mapped[list[str]]
    cut_from: Mapped[str] = mapped_column(insert_default="")  # A digest of all sources that were at hand.
    width: Mapped[int]
    height: Mapped[int]
    meters_per_pixel: Mapped[float | None]
    opened: Mapped[Off]  # From then on its pixels never change.
    round_id: Mapped[int | None] = mapped_column(ForeignKey("rounds.id"), index=True)
    queue_place: Mapped[Count]  # Among the tiles that want as many answers, the lowest comes first.
    annotators: Mapped[int | None]  # The N under which an answer finished it. It never needs more.
    interest: Mapped[float | None]  # Its rank, highest first, when the pool was last ranked.
    gold: Mapped[Off] = mapped_column(index=True)  # It is used as gold only while it is settled.

    # The rest is derived by db.review.tile_state.
    state: Mapped[TileState] = mapped_column(insert_default=TileState.POOL)
    votes_wanted: Mapped[Count]
    masks_wanted: Mapped[Count]
    positive: Mapped[Off]
    settled: Mapped[Off]
    reopened: Mapped[Off]
    flagged: Mapped[Off] = mapped_column(index=True)
    review_reasons: Mapped[Count]  # Bits of `ReviewReason`.
    disputed_of_debris: Mapped[float | None]
    disputed_of_tile: Mapped[float | None]
    basis: Mapped[str] = mapped_column(insert_default="")  # As `TileAnswers.basis`.
    stale: Mapped[Off] = mapped_column(index=True)

    flight: Mapped[Flight] = relationship(lazy="joined", innerjoin=True)

    @property
    def event(self) -> Event:
        return self.flight.event


class BeforeTile(Base):
    """A cell as it was ahead of the storm. It is only ever looked at."""

    __tablename__ = "before_tiles"
    flight_id: Mapped[FlightId] = mapped_column(primary_key=True)
    cell_column: Mapped[Id]
    cell_row: Mapped[Id]
    content_hash: Mapped[str]
    source_hashes: Mapped[list[str]]
    cut_from: Mapped[str]
    width: Mapped[int]
    height: Mapped[int]
    flight: Mapped[Flight] = relationship(lazy="joined", innerjoin=True)


class RemovedTile(Base):
    """What must still be known of a tile that people had opened."""

    __tablename__ = "removed_tiles"
    id: Mapped[Id]
    content_hash: Mapped[str] = mapped_column(index=True)
    event: Mapped[str]
    epsg: Mapped[int | None]
    tile_meters: Mapped[float | None]
    cell_column: Mapped[int | None]
    cell_row: Mapped[int | None]
    split: Mapped[Split]
    model_ids: Mapped[list[int]]  # Those that were trained or tuned on it.


class Likeness(Base):
    """Of a plain tile's picture. See imagery.likeness."""

    __tablename__ = "likenesses"
    content_hash: Mapped[str] = mapped_column(primary_key=True)
    bits: Mapped[bytes]


class TileTally(Base):
    """How many tiles there are of each kind. Kept by db.schema.tallies."""

    __tablename__ = "tile_tally"
    __table_args__ = ({"sqlite_with_rowid": False},)
    round_id: Mapped[Id]  # 0 for none.
    flight_id: Mapped[Id]
    split: Mapped[Split] = mapped_column(primary_key=True)
    state: Mapped[TileState] = mapped_column(primary_key=True)
    positive: Mapped[bool] = mapped_column(primary_key=True)
    flagged: Mapped[bool] = mapped_column(primary_key=True)
    tiles: Mapped[int]
    votes_wanted: Mapped[int]
    masks_wanted: Mapped[int]


class SquareTally(Base):
    """Tiles by state in a square of cells, named by its south-west one. Kept by db.schema.tallies."""

    __tablename__ = "square_tally"
    __table_args__ = ({"sqlite_with_rowid": False},)
    flight_id: Mapped[Id]
    side: Mapped[Id]
    cell_column: Mapped[Id]
    cell_row: Mapped[Id]
    state: Mapped[TileState] = mapped_column(primary_key=True)
    tiles: Mapped[int]


class Model(Base):
    __tablename__ = "models"
    id: Mapped[Id]
    round_id: Mapped[int] = mapped_column(ForeignKey("rounds.id"))
    folder: Mapped[str]
    dataset_folder: Mapped[str]
    dataset_hash: Mapped[str]
    shares_pictures: Mapped[Off]  # Its dataset links to them. Otherwise it holds copies, or was moved away.
    backbone: Mapped[str]
    val_dice: Mapped[float | None]
    verdict: Mapped[str]  # Why it was, or was not, promoted.
    imported: Mapped[Off]  # Later rounds start from it, not from the base weights.
    is_current: Mapped[Off]
    live: Mapped[Off]  # At most one is not deleted. Its pre-labels come before the current model's.
    deleted: Mapped[Off]  # Its files are gone. The row stays, as masks name the pre-labels they began from.
    created_at: Mapped[Now]


class Prelabel(Base):
    __tablename__ = "prelabels"
    __table_args__ = (UniqueConstraint("tile_id", "model_id"),)
    id: Mapped[Id]
    tile_id: Mapped[TileId]
    model_id: Mapped[int] = mapped_column(ForeignKey("models.id"))
    mask: Mapped[bytes] = mapped_column(deferred=True)
    sure_mask: Mapped[bytes] = mapped_column(deferred=True)  # No-data wherever the model is unsure.
    exported: Mapped[Off]  # See db.models.exported_prelabels.


class LabelScore(Base):
    """How a mask compared with a tile's label. It holds only while the label has this basis."""

    __tablename__ = "label_scores"
    tile_id: Mapped[TileId] = mapped_column(primary_key=True)
    subject: Mapped[str] = mapped_column(primary_key=True)
    basis: Mapped[str]
    confusion: Mapped[list[int]]


class OverlapRecord(Base):
    """Derived by db.review.tile_state, for tiles with two masks or more."""

    __tablename__ = "overlaps"
    tile_id: Mapped[TileId] = mapped_column(primary_key=True)
    summary: Mapped[dict[str, Any]]


class _Start:
    """What a mask began from."""

    prelabel_id: Mapped[int | None] = mapped_column(ForeignKey("prelabels.id"))
    prelabel_lost: Mapped[Off]  # There was one, but the backup that was restored since lacked it.

    @hybrid_property
    def had_prelabel(self) -> bool:
        return self.prelabel_id is not None or self.prelabel_lost

    @had_prelabel.inplace.expression
    @classmethod
    def _had_prelabel(cls) -> ColumnElement[bool]:
        return cls.prelabel_id.is_not(None) | cls.prelabel_lost


class Annotation(_Start, Base):
    """A vote or a mask. Rows are only ever added: a correction is a new revision."""

    __tablename__ = "annotations"
    __table_args__ = (Index(None, "user_id", "round_id", "stage"), _index_where_set("prelabel_id"))
    id: Mapped[Id]
    tile_id: Mapped[TileId] = mapped_column(index=True)
    user_id: Mapped[UserId]
    round_id: Mapped[int] = mapped_column(ForeignKey("rounds.id"))
    stage: Mapped[Stage]
    positive: Mapped[bool]
    digest: Mapped[str]  # Equal for equal answers.
    seconds: Mapped[float | None]  # None if imported.
    gold: Mapped[GoldUse | None]
    submission_id: Mapped[str | None]  # The editor's name for it.
    withdrawn: Mapped[Off]  # The import that brought it was undone.
    created_at: Mapped[Now]
    mask: Mapped[bytes | None] = mapped_column(deferred=True)
    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)


class Assignment(_Start, Base):
    """One person's place at one stage of one tile: their claim, then their latest answer."""

    __tablename__ = "assignments"
    __table_args__ = (
        Index(None, "user_id", "stage", "claimed_until"),
        _index_where_set("user_id", "stage", "sent_back_with"),
        _index_where_set("user_id", "stage", "gold"),
        _index_where_set("prelabel_id"),
        _index_where_set("annotation_id"),  # Or each answer that is deleted costs a scan.
    )
    tile_id: Mapped[TileId] = mapped_column(primary_key=True)
    stage: Mapped[Stage] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    claimed_until: Mapped[float | None]
    skipped_round_id: Mapped[int | None] = mapped_column(ForeignKey("rounds.id"))
    annotation_id: Mapped[int | None] = mapped_column(ForeignKey("annotations.id"))
    sent_back_with: Mapped[str | None]
    gold: Mapped[GoldUse | None]  # If set, the answer never counts.


class Receipt(Base):
    """The id of a submission already stored, so that a retry stores nothing twice."""

    __tablename__ = "receipts"
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    submission_id: Mapped[str] = mapped_column(primary_key=True)


class WaitingAnswer(Base):
    """An answer that waits for its tile, which a restored backup lacked."""

    __tablename__ = "stray_answers"
    id: Mapped[Id]
    user_id: Mapped[UserId]
    content_hash: Mapped[str]
    answer: Mapped[dict[str, Any]] = mapped_column(deferred=True)  # As it was sent.


class Draft(Base):
    """The row outlives its mask, so that a version is never used twice."""

    __tablename__ = "drafts"
    __table_args__ = (Index(None, "user_id", "saved_at"), Index(None, "tile_id"))
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    tile_id: Mapped[TileId] = mapped_column(primary_key=True)
    stage: Mapped[Stage] = mapped_column(primary_key=True)
    version: Mapped[int]
    seconds: Mapped[float]
    saved_at: Mapped[float | None]
    mask: Mapped[bytes | None]


class Flag(Base):
    __tablename__ = "flags"
    id: Mapped[Id]
    tile_id: Mapped[TileId] = mapped_column(index=True)
    user_id: Mapped[UserId]
    reason: Mapped[str]
    note: Mapped[str]
    dismissed: Mapped[Off]
    created_at: Mapped[Now]
    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)


class Decision(Base):
    """What a lead did with a tile. See `vocabulary.FINAL` for which are in force."""

    __tablename__ = "decisions"
    id: Mapped[Id]
    tile_id: Mapped[TileId] = mapped_column(index=True)
    user_id: Mapped[UserId]
    kind: Mapped[DecisionKind]
    stage: Mapped[Stage]
    annotation_ids: Mapped[list[int]]  # The revisions it was made on.
    about_user_ids: Mapped[list[int]]  # Whose mask was taken or sent back.
    comment: Mapped[str]
    created_at: Mapped[Now]
    undone_at: Mapped[float | None]
    undone_by_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    mask: Mapped[bytes | None] = mapped_column(deferred=True)
    user: Mapped[User] = relationship(lazy="joined", innerjoin=True, foreign_keys="Decision.user_id")
    undone_by: Mapped[User | None] = relationship(lazy="joined", foreign_keys="Decision.undone_by_id")


class Step(Base):
    """An entry of the history: one thing that a lead did, which can be taken back as a whole."""

    __tablename__ = "steps"
    id: Mapped[Id]
    kind: Mapped[StepKind]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))  # None outside the app.
    details: Mapped[dict[str, Any]]
    tiles: Mapped[Count]
    created_at: Mapped[Now]
    undone_at: Mapped[float | None]
    undone_by_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    user: Mapped[User | None] = relationship(lazy="joined", foreign_keys="Step.user_id")
    undone_by: Mapped[User | None] = relationship(lazy="joined", foreign_keys="Step.undone_by_id")


class Change(Base):
    __tablename__ = "changes"
    id: Mapped[Id]
    step_id: Mapped[int] = mapped_column(ForeignKey("steps.id"), index=True)
    tile_id: Mapped[TileId] = mapped_column(index=True)
    kind: Mapped[ChangeKind]
    row_id: Mapped[int | None]  # Of the decision, answer or flag.


class CheckDraw(Base):
    """One draw of a flight's check sample. See consensus.estimates."""

    __tablename__ = "check_draws"
    __table_args__ = (_IDS_NEVER_REUSED,)
    id: Mapped[Id]
    flight_id: Mapped[FlightId]
    step_id: Mapped[int] = mapped_column(ForeignKey("steps.id"))
    size: Mapped[int]
    frame: Mapped[bytes]  # Like the next, tiles' ids as db.tiles.check_sample packs them.
    known: Mapped[bytes]


class CheckTile(Base):
    __tablename__ = "check_tiles"
    tile_id: Mapped[TileId] = mapped_column(primary_key=True)
    draw_id: Mapped[int] = mapped_column(ForeignKey("check_draws.id"))
    chance: Mapped[float]


class Sweep(Base):
    """A change that has yet to reach all the tiles that it concerns. See db.history.sweeps."""

    __tablename__ = "sweeps"
    __table_args__ = (_IDS_NEVER_REUSED,)
    id: Mapped[Id]
    kind: Mapped[SweepKind]
    subject: Mapped[int | None]  # The person, model, event or step.


class Example(Base):
    """A finished tile shown in the guidelines, with its label as it is then."""

    __tablename__ = "examples"
    tile_id: Mapped[TileId] = mapped_column(primary_key=True)
    caption: Mapped[str]
    tile: Mapped[Tile] = relationship(lazy="joined", innerjoin=True)


class Job(Base):
    __tablename__ = "jobs"
    id: Mapped[Id]
    kind: Mapped[JobKind]
    arguments: Mapped[dict[str, Any]]
    state: Mapped[JobState] = mapped_column(index=True)
    process: Mapped[str] = mapped_column(insert_default="")  # The mark of the one that is starting it.
    step: Mapped[str] = mapped_column(insert_default="")
    done: Mapped[Count]
    total: Mapped[Count]
    log: Mapped[str] = mapped_column(insert_default="")
    facts: Mapped[dict[str, Any] | None]  # What it has achieved. Older jobs have only an outcome.
    outcome: Mapped[str] = mapped_column(insert_default="")  # Why it stopped.
    cancel_requested: Mapped[Off]
    created_at: Mapped[Now]
    ended_at: Mapped[float | None]
