"""The history of steps, passwords, and figures that name the label they were measured against."""

import json

import sqlalchemy as sa
from alembic import op

from db.column_types import WHOLE, Json, Text

revision = "0002"
down_revision = "0001"

WORD = sa.String(length=20)


def upgrade() -> None:
    _add_history()
    _replace_stored_scores()
    _change_tiles()
    op.add_column("users", sa.Column("password_hash", Text()))
    op.add_column("tokens", sa.Column("used_at", sa.Double()))
    op.add_column("tokens", sa.Column("browser", Text()))
    op.add_column("jobs", sa.Column("facts", Json()))
    _let_models_be_deleted()
    op.create_index("ix_drafts_tile_id", "drafts", ["tile_id"])
    # It was the last time that they opened Label.
    op.execute(
        "UPDATE users SET active_at = "
        "(SELECT max(created_at) FROM annotations WHERE user_id = users.id AND seconds IS NOT NULL)"
    )


def _let_models_be_deleted() -> None:
    for name in ("deleted", "shares_pictures"):
        op.add_column("models", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    # Or both tables would be read through for each pre-label that is deleted.
    is_set = sa.text("prelabel_id IS NOT NULL")
    for table in ("annotations", "assignments"):
        name = f"ix_{table}_prelabel_id"
        op.create_index(name, table, ["prelabel_id"], sqlite_where=is_set, postgresql_where=is_set)


def _add_history() -> None:
    op.create_table(
        "steps",
        sa.Column("id", WHOLE, primary_key=True),
        sa.Column("kind", WORD, nullable=False),
        sa.Column("user_id", WHOLE, sa.ForeignKey("users.id")),
        sa.Column("details", Json(), nullable=False),
        sa.Column("tiles", WHOLE, nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("undone_at", sa.Double()),
        sa.Column("undone_by_id", WHOLE, sa.ForeignKey("users.id")),
    )
    op.create_table(
        "changes",
        sa.Column("id", WHOLE, primary_key=True),
        sa.Column("step_id", WHOLE, sa.ForeignKey("steps.id"), nullable=False, index=True),
        sa.Column("tile_id", WHOLE, sa.ForeignKey("tiles.id"), nullable=False, index=True),
        sa.Column("kind", WORD, nullable=False),
        sa.Column("row_id", WHOLE),
    )
    op.create_table(
        "sweeps",
        sa.Column("id", WHOLE, primary_key=True),
        sa.Column("kind", WORD, nullable=False),
        sa.Column("subject", WHOLE),
        sqlite_autoincrement=True,
    )


def _replace_stored_scores() -> None:
    """They, and the examples' masks, were copies of a moment. All now follow today's labels."""
    op.create_table(
        "label_scores",
        sa.Column("tile_id", WHOLE, sa.ForeignKey("tiles.id"), primary_key=True),
        sa.Column("subject", Text(), primary_key=True),
        sa.Column("basis", Text(), nullable=False),
        sa.Column("confusion", Json(), nullable=False),
    )
    with op.batch_alter_table("examples") as examples:
        examples.drop_column("mask")
    with op.batch_alter_table("prelabels") as prelabels:
        prelabels.drop_column("confusion")
    op.add_column("annotations", sa.Column("gold", WORD))
    op.execute(
        "UPDATE annotations SET gold = coalesce((SELECT gold FROM assignments AS a WHERE "
        "a.tile_id = annotations.tile_id AND a.stage = annotations.stage "
        "AND a.user_id = annotations.user_id), 'check') WHERE gold_score IS NOT NULL"
    )
    # SQLite reads through a row's mask to reach any column that comes after it.
    order: list[tuple[str, ...]] = [("created_at", "gold", "submission_id", "withdrawn", "mask")]
    with op.batch_alter_table("annotations", partial_reordering=order) as annotations:
        annotations.drop_column("gold_score")
        annotations.add_column(sa.Column("submission_id", Text()))
        annotations.add_column(
            sa.Column("withdrawn", sa.Boolean(), nullable=False, server_default=sa.false())
        )


def _change_tiles() -> None:
    op.add_column("tiles", sa.Column("queue_place", WHOLE, nullable=False, server_default="0"))
    op.add_column("tiles", sa.Column("basis", Text(), nullable=False, server_default=""))
    op.alter_column("tiles", "findings", new_column_name="review_reasons")
    op.execute("UPDATE tiles SET queue_place = shuffle")
    for wanted in ("votes_wanted", "masks_wanted"):
        op.drop_index(f"ix_tiles_{wanted}_shuffle", "tiles")
        op.create_index(f"ix_tiles_{wanted}_queue_place", "tiles", [wanted, "queue_place"])
    # An unfinished tile now follows the project's N, and never asks for more.
    unfinished = "state IN ('voting', 'painting')"
    for rules in op.get_bind().scalars(sa.text("SELECT rules FROM project")).all():
        needed = int(json.loads(rules)["annotators_per_tile"])
        op.execute(f"UPDATE tiles SET stale = true WHERE {unfinished} AND annotators > {needed}")
        op.execute(f"UPDATE tiles SET annotators = NULL WHERE {unfinished} AND annotators = {needed}")
