"""The processes of a production server: gunicorn, a Celery worker and Celery beat."""

import logging
import tempfile
from typing import Any

from django.conf import settings
from django.core.cache import cache, close_caches
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, connection, reset_queries
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from redis import RedisError

from policyhub.celery import app
from policyhub.errors import Refused
from policyhub.operations import gunicorn_options, host, setup


def check() -> None:
    """Refuse to start a process that could only fail later."""
    if connection.vendor != "postgresql" or not settings.REDIS_URL:
        raise Refused(
            "This needs PostgreSQL and Redis: set POLICYHUB_DATABASE_URL and POLICYHUB_REDIS_URL. "
            "`policyhub serve` runs with neither."
        )
    with setup.lock():
        setup.require_current()
        host.require_secret()
    try:
        cache.get("ready")
    except RedisError as error:
        raise Refused(f"Cannot use the Redis of POLICYHUB_REDIS_URL: {error}") from error
    host.can_sign(wait=True)
    # Processes are about to be forked, and must not share a connection.
    connection.close()


class _Web(BaseApplication):  # type: ignore[misc]
    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIHandler:
        # Views imported before the fork are shared between the processes.
        get_resolver().check()
        _drop_needless_receivers()
        return get_wsgi_application()


def _drop_needless_receivers() -> None:
    """Spare each request work that does nothing here, and is a tenth of a check-in's cost."""
    request_finished.disconnect(close_caches)  # Django's Redis cache has nothing to close.
    request_started.disconnect(close_old_connections)  # The request before did so at its end.
    if not settings.DEBUG:  # Only then are queries kept.
        request_started.disconnect(reset_queries)


def web(address: str, port: int, processes: int, threads: int) -> None:
    try:
        tempfile.gettempdir()
    except OSError as error:
        raise Refused(
            "The web process needs a scratch folder of its own, for uploads and exports. Make /tmp "
            "writable, or set TMPDIR."
        ) from error
    options = {
        "bind": f"[{address}]:{port}" if ":" in address else f"{address}:{port}",
        **gunicorn_options.for_speed(processes, threads),
        "preload_app": True,
        "keepalive": settings.IDLE_CONNECTION_SECONDS,
        "graceful_timeout": 25,
        "logconfig_dict": settings.LOGGING,
        "control_socket_disable": True,
    }
    _Web(options).run()


def worker(processes: int) -> None:
    logging.captureWarnings(True)
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.start(["--quiet", "worker", f"--concurrency={processes}", *alone])


def beat() -> None:
    app.start(["--quiet", "beat"])
