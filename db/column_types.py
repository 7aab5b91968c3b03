"""Column types that hold, compare and sort the same values on SQLite and on PostgreSQL."""

import datetime
import json
import re
from typing import Any

from sqlalchemy import BigInteger, Dialect, Integer, String, TypeDecorator

ID_LIMIT = 2**53
"""Ids stay below it, where JavaScript still counts exactly. After a restore they are large."""

WHOLE = BigInteger().with_variant(Integer(), "sqlite")
"""64 bits. SQLite's INTEGER has them too, and only under that name does it number rows."""

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Text(TypeDecorator[str]):
    """Sorted by code point. NUL, which PostgreSQL refuses, and half a surrogate pair become U+FFFD."""

    impl = String().with_variant(String(collation="C"), "postgresql")
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _UNSTORABLE.sub("\ufffd", value)


class Day(TypeDecorator[datetime.date]):
    """Kept as YYYY-MM-DD, which a backup can carry from one engine to the other."""

    impl = Text.impl
    cache_ok = True

    def process_bind_param(self, value: datetime.date | None, dialect: Dialect) -> str | None:
        return None if value is None else value.isoformat()

    def process_result_value(self, value: str | None, dialect: Dialect) -> datetime.date | None:
        return None if value is None else datetime.date.fromisoformat(value)


class Json(TypeDecorator[Any]):
    """Kept as text: PostgreSQL's own type refuses NaN, and can't be compared."""

    impl = String
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)
