"""Writing many rows at once, at less cost than Django's own ways."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

from django.db import connection, connections
from django.db.models import Model

_ROWS_PER_STATEMENT = 1_000


def insert(
    model: type[Model], columns: Sequence[str], rows: Iterable[Sequence[str | int]], then: str = ""
) -> None:
    """Insert the rows in their order. `then` is SQL for the end of each statement."""
    names, marks = quoted(columns), f"({', '.join(['%s'] * len(columns))})"
    rows = iter(rows)
    with connection.cursor() as cursor:
        while some := list(islice(rows, _ROWS_PER_STATEMENT)):
            values = ", ".join([marks] * len(some))
            cursor.execute(
                f"INSERT INTO {model._meta.db_table} ({names}) VALUES {values} {then}",
                [*chain.from_iterable(some)],
            )


def update(model: type[Model], instances: Iterable[Model], names: Iterable[str]) -> None:
    """Save these fields of each instance. `bulk_update` would build a CASE for every value."""
    database, by_name = connections["default"], {it.name: it for it in model._meta.concrete_fields}
    *changed, key = fields = [*(by_name[name] for name in names), model._meta.pk]
    settings = ", ".join(f"{quoted([str(field.column)])} = %s" for field in changed)
    rows = [
        [field.get_db_prep_save(getattr(instance, field.attname), database) for field in fields]
        for instance in instances
    ]
    if rows:
        with database.cursor() as cursor:
            statement = f"UPDATE {model._meta.db_table} SET {settings} WHERE {key.column} = %s"
            cursor.executemany(statement, rows)


def quoted(columns: Sequence[str]) -> str:
    return ", ".join(map(connection.ops.quote_name, columns))
