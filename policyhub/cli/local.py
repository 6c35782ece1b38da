"""For commands that run on the server's machine, straight on its database."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from policyhub import home
from policyhub.errors import Refused


def start_django() -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    # The database holds password hashes, and the folder may be one that others can enter.
    os.umask(0o077)
    home.prepare()
    os.environ["DJANGO_SETTINGS_MODULE"] = "policyhub.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise Refused(str(error)) from error


@contextmanager
def database() -> Iterator[None]:
    """Starts Django, and turns a failure of its database into a plain message."""
    from django.db import Error, connection

    start_django()
    try:
        yield
    except Error as error:
        where = connection.settings_dict["NAME"]
        raise Refused(f"Cannot use the database {where}: {str(error).strip()}") from error
