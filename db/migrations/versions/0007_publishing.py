"""People's pseudonyms, and which pre-labels have gone out to other tools."""

import hmac

import sqlalchemy as sa
from alembic import op

from db.column_types import Text

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("prelabels", sa.Column("exported", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("users", sa.Column("pseudonym", Text(), nullable=False, server_default=""))
    connection = op.get_bind()
    # From the project's secret and not at random, so that an older backup gives the same ones when restored.
    for user_id, secret in connection.execute(sa.text("SELECT id, ticket_key FROM users, project")).all():
        digits = hmac.digest(secret.encode(), f"pseudonym.{user_id}".encode(), "sha256")[:5].hex()
        connection.execute(
            sa.text("UPDATE users SET pseudonym = :pseudonym WHERE id = :id"),
            {"pseudonym": f"annotator-{digits}", "id": user_id},
        )
