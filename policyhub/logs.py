"""Log lines for machines (one JSON object each) or for people, with secrets taken out."""

import json
import logging
import re
from collections.abc import Iterable
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

REDACTED = "[redacted]"
# Replacing a shorter value would garble every line, and show what the value is.
_SHORTEST_SECRET = 8
# The group is what stays.
_SECRET_SHAPES = [
    re.compile(r"(\bph[a-z]_)[\w-]{20,}"),
    re.compile(r"(\b(?:Bearer|Basic|Splunk) )[\w.~+/=-]{16,}"),
    re.compile(r"(://)[^\s/]+(?=@)"),
    re.compile(r"([?&][\w.-]{1,64}=)[^\s&\"']+"),
    re.compile(r"(?i)((?:password|secret|token)=)[^\s&\"']+"),
    # PostgreSQL quotes the row that it turned down.
    re.compile(r"(DETAIL: {2}).*"),
]

request_id: ContextVar[str] = ContextVar("request_id", default="")


def configuration(style: str, level: str, secrets: Iterable[str]) -> dict[str, Any]:
    # At INFO these repeat the request's own line, or note each run of each job.
    quiet = {"django.request": "ERROR", "celery": "WARNING", "kombu": "WARNING", "tuf": "WARNING"}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {
            "line": {
                "()": {"json": JsonFormatter, "text": TextFormatter}[style],
                "secrets": [*secrets],
            }
        },
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
        "root": {"handlers": ["stderr"], "level": level.upper()},
        "loggers": {
            "django": {"handlers": [], "level": "WARNING"},
            "gunicorn.error": {"handlers": [], "propagate": True, "level": level.upper()},
            "gunicorn.access": {"handlers": [], "propagate": False},
            "waitress.queue": {"level": "ERROR"},
            **{name: {"level": least} for name, least in quiet.items()},
        },
    }


class _RedactingFormatter(logging.Formatter):
    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__()
        self._secrets = [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]

    def entry(self, record: logging.LogRecord) -> dict[str, Any]:
        time = datetime.fromtimestamp(record.created, UTC)
        entry = {
            "time": time.isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if request_id.get():
            entry["request_id"] = request_id.get()
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return {
            name: self._redact(value) if isinstance(value, str) else value
            for name, value in entry.items()
        }

    def _redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        for shape in _SECRET_SHAPES:
            text = shape.sub(rf"\1{REDACTED}", text)
        return text


class JsonFormatter(_RedactingFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(self.entry(record), default=str)


class TextFormatter(_RedactingFormatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = self.entry(record)
        line = "{time} {level} {logger}: {message}".format_map(entry)
        # A request's path could otherwise forge a line, or drive the terminal.
        line = line if line.isprintable() else repr(line)[1:-1]
        return f"{line}\n{entry['exception']}" if "exception" in entry else line
