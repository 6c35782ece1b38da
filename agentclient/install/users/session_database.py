"""Reads the latest sessions of an agent that keeps them in SQLite, and not in transcripts."""

import contextlib
import glob
import os
from collections.abc import Iterator
from pathlib import Path

from agentclient.agents.settings import SessionDatabase


def sessions(home: str, layout: SessionDatabase) -> Iterator[tuple[float, str, int, str]]:
    """Each one's time, file, size and id. A file that cannot be read has none."""
    for path in filter(os.path.isfile, glob.iglob(os.path.join(glob.escape(home), layout.pattern))):
        yield from _sessions_in(path, layout.query)


def _sessions_in(path: str, query: str) -> list[tuple[float, str, int, str]]:
    try:
        import sqlite3  # Most homes have no such agent, and a Python can be built without it.
    except ImportError:
        return []
    # Without a log nobody has it open, and a reader that took locks would leave files behind.
    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    with (
        contextlib.suppress(sqlite3.Error, ValueError, TypeError),
        contextlib.closing(sqlite3.connect(f"{Path(path).as_uri()}?{mode}", uri=True)) as database,
    ):
        rows = database.execute(query)
        return [(float(time), path, int(size), str(session)) for time, size, session in rows]
    return []
