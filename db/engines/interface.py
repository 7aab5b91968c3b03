"""What the store asks of an engine."""

from abc import ABC, abstractmethod

from sqlalchemy import Connection, Engine, event
from sqlalchemy.engine import ExceptionContext

from consensus.errors import DebrislabError, StoreUnavailable

WAIT_SECONDS = 60
"""For the write lock, or for a free connection."""
RESTORE_REMEDY = "Keep this project as it is, and restore the newest backup with `debrislab restore`."


class StoreDamaged(StoreUnavailable):
    pass


class Database(ABC):
    name: str
    """For messages. It holds no password."""
    reader: Engine
    """Its transactions see one snapshot, and block no writer."""
    writer: Engine
    """Its transactions begin by taking the one write lock, and are on disk when they end."""

    @abstractmethod
    def explain(self, error: BaseException, *, connecting: bool) -> DebrislabError | None:
        """A driver's error in a user's words. None if it is a fault in the code."""

    @abstractmethod
    def size(self, connection: Connection) -> int:
        """In bytes."""

    @abstractmethod
    def damaged_pages(self, connection: Connection) -> list[str]:
        """Reads everything. Raises `StoreDamaged` where the engine can't go on."""

    @abstractmethod
    def broken_references(self, connection: Connection) -> int:
        """How many rows refer to a row that is not there."""

    @abstractmethod
    def number_rows_after(self, connection: Connection, table: str, last_id: int) -> None:
        """New rows of `table` get higher ids."""

    def _explain_errors_of(self, engine: Engine) -> None:
        @event.listens_for(engine, "handle_error")
        def explained(context: ExceptionContext) -> DebrislabError | None:
            if context.is_pre_ping:  # The pool answers a failed ping with a new connection.
                return None
            return self.explain(context.original_exception, connecting=context.connection is None)
