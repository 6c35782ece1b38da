"""The processes of a production server: gunicorn, a Celery worker and Celery beat."""

import logging
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.core.handlers.wsgi import WSGIHandler
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from redis import RedisError

from policyhub.celery import app
from policyhub.errors import Refused
from policyhub.operations import setup
from policyhub.signing import keys, repository

log = logging.getLogger(__name__)


def check() -> None:
    """Refuse to start a process that could only fail later."""
    if connection.vendor != "postgresql" or not settings.REDIS_URL:
        raise Refused(
            "This needs PostgreSQL and Redis: set POLICYHUB_DATABASE_URL and POLICYHUB_REDIS_URL. "
            "`policyhub serve` runs with neither."
        )
    if not setup.is_current():
        raise Refused("The database is not set up for this version. Run `policyhub setup`.")
    try:
        cache.get("ready")
    except RedisError as error:
        raise Refused(f"Cannot use the Redis of POLICYHUB_REDIS_URL: {error}") from error
    _warn_of_missing_keys()
    # Processes are about to be forked, and must not share a connection.
    connection.close()


def _warn_of_missing_keys() -> None:
    """Log an error for each timestamp key that this process cannot sign with.

    Not a reason to stay down: only a running server can rotate a key that is lost.
    """
    root = repository.live("root").signed
    for key in keys.on_server(root, "timestamp"):
        try:
            keys.signature(key, root.keys[key.keyid], b"policyhub: can this process sign?")
        except keys.Unusable as error:
            log.error("%s Every process needs the same POLICYHUB_HOME.", error)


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
        return get_wsgi_application()


def web(host: str, port: int, processes: int, threads: int) -> None:
    options = {
        "bind": f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
        "workers": processes,
        "worker_class": "gthread",
        "threads": threads,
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
