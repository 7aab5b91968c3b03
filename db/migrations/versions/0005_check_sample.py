"""The random tiles that totals rest on, and the depths that make them volumes."""

import sqlalchemy as sa
from alembic import op

from db.column_types import WHOLE, Json

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("events", sa.Column("depths", Json()))
    op.create_table(
        "check_draws",
        sa.Column("id", WHOLE, primary_key=True),
        sa.Column("flight_id", WHOLE, sa.ForeignKey("flights.id"), nullable=False),
        sa.Column("step_id", WHOLE, sa.ForeignKey("steps.id"), nullable=False),
        sa.Column("size", WHOLE, nullable=False),
        sa.Column("frame", sa.LargeBinary(), nullable=False),
        sa.Column("known", sa.LargeBinary(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "check_tiles",
        sa.Column("tile_id", WHOLE, sa.ForeignKey("tiles.id"), primary_key=True),
        sa.Column("draw_id", WHOLE, sa.ForeignKey("check_draws.id"), nullable=False),
        sa.Column("chance", sa.Double(), nullable=False),
    )
