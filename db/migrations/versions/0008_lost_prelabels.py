"""Which masks began from a pre-label that a restored backup lacked."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    for table in ("annotations", "assignments"):
        op.add_column(
            table, sa.Column("prelabel_lost", sa.Boolean(), nullable=False, server_default=sa.false())
        )
