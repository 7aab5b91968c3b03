"""What removing imagery leaves behind, and what tells a plain image from its copy."""

import sqlalchemy as sa
from alembic import op

from db.column_types import WHOLE, Json, Text

revision = "0004"
down_revision = "0003"

ANSWERED = sa.text("annotation_id IS NOT NULL")


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":  # An event's zones are kept under its id.
        with op.batch_alter_table("events", recreate="always", table_kwargs={"sqlite_autoincrement": True}):
            pass
    op.create_table(
        "removed_tiles",
        sa.Column("id", WHOLE, primary_key=True),
        sa.Column("content_hash", Text(), nullable=False, index=True),
        sa.Column("event", Text(), nullable=False),
        sa.Column("epsg", WHOLE),
        sa.Column("tile_meters", sa.Double()),
        sa.Column("cell_column", WHOLE),
        sa.Column("cell_row", WHOLE),
        sa.Column("split", sa.String(20), nullable=False),
        sa.Column("model_ids", Json(), nullable=False),
    )
    op.create_table(
        "likenesses",
        sa.Column("content_hash", Text(), primary_key=True),
        sa.Column("bits", sa.LargeBinary(), nullable=False),
    )
    op.create_index(
        "ix_assignments_annotation_id",
        "assignments",
        ["annotation_id"],
        sqlite_where=ANSWERED,
        postgresql_where=ANSWERED,
    )
