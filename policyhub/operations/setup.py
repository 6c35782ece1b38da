"""What a server needs before it can serve. Every step is safe to repeat."""

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from policyhub import home
from policyhub.accounts import people
from policyhub.accounts.models import User
from policyhub.signing import repository
from policyhub.signing.models import Repository


def set_up() -> None:
    with home.lock("setup"):
        call_command("migrate", interactive=False, verbosity=0)
        people.ensure_first_admin()
        repository.initialize()


def is_set_up() -> bool:
    return User._meta.db_table in connection.introspection.table_names() and User.objects.exists()


def is_current() -> bool:
    executor = MigrationExecutor(connection)
    pending = executor.migration_plan(executor.loader.graph.leaf_nodes())
    return not pending and Repository.objects.exists()
