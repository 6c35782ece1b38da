"""Running one statement very often. Django would have PostgreSQL parse and plan it each time."""

from collections.abc import Mapping
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections


def first_row(by_vendor: Mapping[str, str], values: Mapping[str, Any]) -> tuple[Any, ...] | None:
    """Run the statement for this kind of database, and return its one row, if any."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    cursor = _binding_cursor(database) if database.vendor == "postgresql" else database.cursor()
    cursor.execute(by_vendor[database.vendor], values)
    rows = cursor.fetchall()
    return rows[0] if rows else None


def _binding_cursor(database: Any) -> Any:
    """The connection's own cursor that sends values apart from the statement, and prepares that.

    It skips Django's ping, which would double the round trips. A dead connection costs one 503,
    and is then replaced.
    """
    database.ensure_connection()
    kept = getattr(database, "binding_cursor", None)
    if kept is None or kept.connection is not database.connection:
        import psycopg  # An embedded server does not have it.

        database.connection.prepare_threshold = 0
        kept = database.binding_cursor = psycopg.Cursor(database.connection)
    return (database.make_debug_cursor if database.queries_logged else database.make_cursor)(kept)
