"""Whole tables, in the shape that a given list of migrations left them."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from django.db import connection, connections
from django.db.migrations.loader import MigrationLoader
from django.db.models import AutoField, Field, JSONField, Model

_BATCH = 1000
_SEQUENCE = "pg_get_serial_sequence(%s, %s)"


def models_after(migrations: Sequence[tuple[str, str]]) -> dict[str, type[Model]]:
    """Return the models as these migrations left them, by table name."""
    state = MigrationLoader(None).project_state(list(migrations))
    models = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if not model._meta.proxy}


def fields(model: type[Model]) -> dict[str, Field[Any, Any]]:
    """Return the model's stored fields, by column name."""
    stored = model._meta.local_fields
    return {field.column: field for field in stored if field.column and not field.generated}


def rows(model: type[Model]) -> Iterable[Sequence[Any]]:
    names = [field.attname for field in fields(model).values()]
    return model._base_manager.order_by().values_list(*names).iterator(_BATCH)


def insert(model: type[Model], columns: list[str], values: Iterable[list[Any]]) -> None:
    """Insert rows exactly as they are given.

    Not `bulk_create`, which would give each `auto_now` field the present time.
    """
    database, quote = connections["default"], connection.ops.quote_name
    kinds = [fields(model)[column] for column in columns]
    statement = (
        f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, columns))}) "
        f"VALUES ({', '.join(['%s'] * len(columns))})"
    )

    def stored(field: Field[Any, Any], value: Any) -> Any:
        if value is None and (field.null or not isinstance(field, JSONField)):
            return None
        return field.get_db_prep_value(field.to_python(value), database)

    prepared = (list(map(stored, kinds, row)) for row in values)
    with database.cursor() as cursor:
        while batch := list(islice(prepared, _BATCH)):
            cursor.executemany(statement, batch)


def last_id(model: type[Model]) -> int:
    key, table = model._meta.pk, model._meta.db_table
    if not isinstance(key, AutoField):
        return 0
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(f"SELECT pg_sequence_last_value({_SEQUENCE})", [table, key.column])
        else:
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        return cursor.fetchone()[0] or 0


def set_last_id(model: type[Model], value: int) -> None:
    key, table = model._meta.pk, model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(f"SELECT setval({_SEQUENCE}, %s)", [table, key.column, value])
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, value])


def drop(tables: Iterable[str]) -> None:
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        for table in tables:
            cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)}{cascade}")
