"""The options of gunicorn that bear on its speed. The benchmark's baseline has them too."""

from typing import Any

from gunicorn.glogging import Logger

_REQUESTS_PER_CONNECTION = 200


class _Logger(Logger):  # type: ignore[misc]
    def access(self, *_: object) -> None:
        """Skip gunicorn's line for a request, which it would work out only to be dropped."""


def _limit_connection(_worker: object, request: Any) -> None:
    """End a connection now and then, so that its successor goes to a process that has time.

    One process can accept all of a proxy's connections, and would keep them while the rest idle.
    """
    if request.req_number >= _REQUESTS_PER_CONNECTION:
        request.force_close()


def for_speed(processes: int, threads: int) -> dict[str, object]:
    return {
        "workers": processes,
        "worker_class": "gthread",
        "threads": threads,
        "logger_class": _Logger,
        "pre_request": _limit_connection,
    }
