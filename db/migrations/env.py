"""Run by Alembic, inside the transaction that `db.schema.revisions` hands it."""

from alembic import context

from db.schema.tables import Base

connection = context.config.attributes["connection"]
context.configure(connection=connection, target_metadata=Base.metadata, render_as_batch=True)
context.run_migrations()
