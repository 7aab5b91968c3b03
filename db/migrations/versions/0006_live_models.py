"""Live models, and a recount of the tiles with debris under a rule that learns."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("models", sa.Column("live", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.execute("INSERT INTO sweeps (kind) SELECT 'reliability' WHERE EXISTS (SELECT 1 FROM \"overlaps\")")
