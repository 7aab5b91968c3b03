"""Likenesses are made of landmarks. The earlier ones go, to be worked out again from their tiles."""

from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.execute("DELETE FROM likenesses")
