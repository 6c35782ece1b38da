"""The questions that this device was asked, each with its answer. Every user may read them."""

import os
import time
from contextlib import suppress
from typing import Literal

import msgspec

from agentclient import files, state_files
from agentclient.machine import Machine
from agentclient.policy.messages import QuestionAnswer
from agentclient.policy.questions import DAY, MAX_DAYS
from agentclient.policy.release import Question


class Asked(msgspec.Struct, kw_only=True):
    digest: str
    question: Question
    # `open` until the server has its counts; `dropped` if it was withdrawn, or expired, before.
    state: Literal["open", "answered", "dropped"] = "open"
    answer: QuestionAnswer | None = None
    is_sent: bool = False  # that answer, which may only say why the counts must wait
    tried: int = 0  # when the histories were last put to it


def digests(machine: Machine) -> set[str]:
    return _with_file(machine, "json")


def all_of(machine: Machine) -> list[Asked]:
    """Oldest first."""
    loaded = (state_files.load(_path(machine, digest), Asked) for digest in digests(machine))
    return sorted(filter(None, loaded), key=lambda it: (it.question["until"], it.question["id"]))


def open_digests(machine: Machine) -> set[str]:
    """A cheap look, for each round. An open question has an empty file beside its own."""
    return _with_file(machine, "open")


def load(machine: Machine, digest: str) -> Asked | None:
    return state_files.load(_path(machine, digest), Asked)


def save(machine: Machine, asked: Asked) -> None:
    if asked.state == "open":
        files.write_atomic(_path(machine, asked.digest, "open"), b"")
    state_files.save(_path(machine, asked.digest), asked, public=True)
    if asked.state != "open":
        files.remove(_path(machine, asked.digest, "open"))


def forget(machine: Machine, digest: str) -> None:
    for ending in ("json", "open"):
        files.remove(_path(machine, digest, ending))


def forget_old(machine: Machine) -> None:
    for digest in digests(machine):
        if time.time() - os.path.getmtime(_path(machine, digest)) > MAX_DAYS * DAY:
            forget(machine, digest)


def _with_file(machine: Machine, ending: str) -> set[str]:
    with suppress(FileNotFoundError):
        names = os.listdir(machine.state("questions"))
        return {name.partition(".")[0] for name in names if name.endswith(f".{ending}")}
    return set()


def _path(machine: Machine, digest: str, ending: str = "json") -> str:
    return machine.state("questions", f"{os.path.basename(digest)}.{ending}")
