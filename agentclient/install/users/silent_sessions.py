"""Noticing an agent that is in use while the gate hears nothing, whatever the cause.

The agent's latest transcript names a session, and the user's spool has each session that called
the gate. Nothing of either leaves the helper but the answer.
"""

import contextlib
import glob
import os
import re
import time
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from agentclient import state_files
from agentclient.agents.settings import SessionDatabase, Transcripts
from agentclient.install.users import session_database
from agentclient.ledger import history
from agentclient.machine import Machine
from agentclient.policy.presence import PROOF_SECONDS

# Agents add a little to a transcript without calling a hook, as when they exit hours later.
_SILENT_BYTES = 256 * 1024
_SILENT_SECONDS = 3_600


class Transcript(NamedTuple):
    modified: float
    path: str
    size: int
    session: str


class _LastCall(msgspec.Struct):
    """A session's last known call of the gate, and its transcript's size by then."""

    session: str
    called: float = 0
    size: int = 0


def latest(home: str, layout: Transcripts | SessionDatabase, since: float) -> Transcript | None:
    """The agent's newest session in which the model has spoken, if it was in use after `since`."""
    since = max(since, time.time() - PROOF_SECONDS)
    if isinstance(layout, SessionDatabase):
        stored = map(Transcript._make, session_database.sessions(home, layout))
        return max((each for each in stored if since < each.modified <= time.time()), default=None)
    recent = (each for each in _transcripts(home, layout) if since < each.modified <= time.time())
    return next((each for each in sorted(recent, reverse=True) if _is_used(each, layout)), None)


def is_silent(machine: Machine, transcript: Transcript, state_file: str) -> bool:
    """Whether the session never called the gate, or has gone on for long without it.

    The file `state_file` remembers what was heard, since the spool forgets.
    """
    last = state_files.load(state_file, _LastCall)
    if last is None or last.session != transcript.session:
        last = _LastCall(transcript.session)
    if last.called and transcript.size - last.size <= _SILENT_BYTES:
        return False
    records = history.entries(machine, transcript.session.encode(errors="replace"))
    calls = (entry.time for _, entry in records if entry.conversation.startswith(last.session))
    if (called := max(calls, default=0)) > last.called:
        with contextlib.suppress(OSError):
            state_files.save(state_file, _LastCall(last.session, called, transcript.size))
        return False
    return transcript.modified - last.called > _SILENT_SECONDS


def _transcripts(home: str, layout: Transcripts) -> Iterator[Transcript]:
    for path in glob.iglob(os.path.join(glob.escape(home), layout.pattern)):
        name = "/".join(path.replace(os.sep, "/").split("/")[-1 - layout.session.count("/") :])
        if named := re.fullmatch(layout.session, name):
            with contextlib.suppress(OSError):
                found = os.stat(path)
                yield Transcript(found.st_mtime, path, found.st_size, named[1])


def _is_used(transcript: Transcript, layout: Transcripts) -> bool:
    """A hook comes before the model's first answer, but not before a transcript's first line."""
    if transcript.size:  # which a pipe does not have
        with contextlib.suppress(OSError), open(transcript.path, "rb") as file:
            start = file.read(_SILENT_BYTES)
            answered = len(start) < transcript.size or re.search(layout.answered, start)
            return bool(answered) and not re.match(layout.subagent, start)
    return False
