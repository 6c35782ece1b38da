"""The baseline: an empty DRF view with no middleware and no sign-in, on the server's gunicorn."""

import sys

import django
from django.conf import settings

from policyhub.operations import gunicorn_options

if __name__ == "__main__":
    rest = {"DEFAULT_AUTHENTICATION_CLASSES": [], "UNAUTHENTICATED_USER": None}
    settings.configure(
        ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY="x", REST_FRAMEWORK=rest
    )
    django.setup()

    from django.core.wsgi import get_wsgi_application
    from django.urls import path
    from gunicorn.app.base import BaseApplication
    from rest_framework.decorators import api_view
    from rest_framework.response import Response

    urlpatterns = [path("device/v1/check-in", api_view(["POST"])(lambda request: Response({})))]

    class Server(BaseApplication):
        def load_config(self):
            options = gunicorn_options.for_speed(2, 4) | {"loglevel": "error"}
            for name, value in (
                options | {"bind": sys.argv[1], "control_socket_disable": True}
            ).items():
                self.cfg.set(name, value)

        def load(self):
            return get_wsgi_application()

    Server().run()
