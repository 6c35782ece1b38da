"""For commands that run on the server's machine, straight on its database."""

import os

from policyhub import home
from policyhub.errors import Refused


def start_django() -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    home.prepare()
    os.environ["DJANGO_SETTINGS_MODULE"] = "policyhub.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise Refused(str(error)) from error
