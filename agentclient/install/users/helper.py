"""The process that sees to one user's files, with that user's rights, so that a link gains nothing.

It visits the home and each workspace apart from the rest, since any of them may hang.
"""

import contextlib
import errno
import hashlib
import importlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias

import msgspec

from agentclient import files, state_files
from agentclient.agents import registry
from agentclient.agents.settings import layout_of
from agentclient.errors import ClientError
from agentclient.hook_files import managed
from agentclient.install.users import deadlines, helper_start, messages
from agentclient.install.users.folder_check import Visit, records_on
from agentclient.install.users.messages import RECEIPT, Layer, Missed, Order, Receipt

if sys.platform == "win32":
    from agentclient.install import windows
    from agentclient.install.users import windows_helper_dir

REVISIT_AFTER = 3_600
_START_VISITS_FOR = 30
# In a trial under --root, the runtime can be closed to the user.
_LATE_IMPORTS = (
    "agentclient.engine.git",
    "dulwich.index",
    "plistlib",
    "msvcrt" if sys.platform == "win32" else "fcntl",
    *(f"encodings.utf_{form}" for form in ("8_sig", "16", "16_le", "16_be", "32")),
)

# Gives the calling thread the user's rights, where the process as a whole does not have them.
Acting: TypeAlias = Callable[[], contextlib.AbstractContextManager[object]]


class _Stop(NamedTuple):
    layer: Layer
    path: str
    visit: Callable[[Visit, str], None]

    @property
    def name(self) -> str:
        return hashlib.sha256(ascii((self.layer, self.path)).encode()).hexdigest()[:32]


class _Note(msgspec.Struct, kw_only=True):
    """What came of the last visit to a folder."""

    order: str = ""
    time: int = 0  # from which it stands; 0 for a home, which is always visited
    stamps: dict[str, str] = {}
    kept: list[str] = []
    receipt: Receipt = msgspec.field(default_factory=Receipt)


class _Tour:
    def __init__(self, order: Order, desk: str, acting: Acting) -> None:
        self._order = order
        self._desk = desk
        self._acting = acting
        # One more workspace is no reason to visit the others again.
        self._digest = msgspec.structs.replace(order, workspaces=[]).digest
        self._start_by = time.monotonic() + _START_VISITS_FOR
        self._notes_file = os.path.join(desk, "visits.json")
        self._last: dict[str, _Note] = {}
        with contextlib.suppress(OSError):
            self._last = state_files.load(self._notes_file, dict[str, _Note]) or {}

    def run(self) -> Receipt:
        order = self._order
        stops = [_Stop("user", order.home, Visit.home)] if order.home else []
        stops += [_Stop("project", folder, Visit.workspace) for folder in order.workspaces]
        notes = self._visit_all(stops)
        kept = {path for note in notes.values() for path in note.kept}
        left = self._visit_all([stop for stop in self._held() if stop.path not in kept])
        receipt = messages.joined(
            order, [note.receipt for note in (*notes.values(), *left.values())]
        )
        for result in (result for note in notes.values() for result in note.receipt.results):
            result.repaired = False  # It is told once.
        with contextlib.suppress(OSError):  # On a full disk, every visit is made afresh.
            state_files.save(self._notes_file, notes)
            state_files.save(os.path.join(self._desk, RECEIPT), receipt)
        return receipt

    def _held(self) -> Iterator[_Stop]:
        for path in managed.held_paths(records_on(self._desk, "user")):
            yield _Stop("user", path, Visit.leave_user_file)
        for path in managed.held_paths(records_on(self._desk, "standby")):
            yield _Stop("user", path, Visit.leave_standby_file)
        for path in managed.held_paths(records_on(self._desk, "project")):
            yield _Stop("project", path, Visit.leave_project_file)

    def _visit_all(self, stops: list[_Stop]) -> dict[str, _Note]:
        stuck = [stop for stop in stops if self._is_stuck(stop)]
        jobs = {stop: partial(self._visit, stop) for stop in stops if stop not in stuck}
        done, hanging = deadlines.run(jobs, self._start_by)
        for stop in hanging:
            with contextlib.suppress(ClientError, OSError):
                files.Lock(self._stuck_file(stop), wait=0).__enter__()
        notes = {}
        for stop in stops:
            hangs = stop in stuck or stop in hanging
            missed = Missed(stop.layer, stop.path, "hangs" if hangs else "late")
            notes[stop.name] = done.get(stop) or self._unseen(stop, missed)
        return notes

    def _visit(self, stop: _Stop) -> _Note:
        last = self._last.get(stop.name, _Note())
        results = last.receipt.results if last.order == self._digest else []
        settled = [result.path for result in results if result.state == "written"]
        visit = Visit(self._order, self._desk, settled)
        try:
            with self._acting():
                if self._stands(last):
                    return last
                stop.visit(visit, stop.path)
        except OSError as error:
            # macOS's privacy protection gives EPERM, where a mode or an access list gives EACCES.
            if self._order.os == "macos" and error.errno == errno.EPERM:
                return self._unseen(stop, Missed(stop.layer, stop.path, "private"))
            return self._unseen(stop, Missed(stop.layer, stop.path, "unreadable", str(error)))
        except Exception as error:  # Whatever one folder holds, the others are seen to.
            return self._unseen(stop, Missed(stop.layer, stop.path, "error", repr(error)))
        return _Note(
            order=self._digest,
            time=int(time.time()) if stop.layer == "project" else 0,
            stamps=visit.stamps,
            kept=visit.kept,
            receipt=messages.joined(self._order, [visit.receipt]),
        )

    def _stands(self, note: _Note) -> bool:
        recent = note.order == self._digest and abs(time.time() - note.time) < REVISIT_AFTER
        return recent and all(managed.stamp(path) == was for path, was in note.stamps.items())

    def _unseen(self, stop: _Stop, missed: Missed) -> _Note:
        """What is not seen is not given up: its files stay ours, and its agents installed."""
        last = self._last.get(stop.name, _Note())
        return _Note(kept=last.kept, receipt=Receipt(missed=[missed], found=last.receipt.found))

    def _is_stuck(self, stop: _Stop) -> bool:
        """Whether an earlier helper is still there, held by the kernel. One is enough."""
        with contextlib.suppress(OSError):
            if os.path.exists(self._stuck_file(stop)):
                try:
                    with files.Lock(self._stuck_file(stop), wait=0):
                        pass
                except ClientError:
                    return True
                files.remove(self._stuck_file(stop))
        return False

    def _stuck_file(self, stop: _Stop) -> str:
        """Locked for as long as the process lasts whose visit hung."""
        return os.path.join(self._desk, "stuck", stop.name)


def carry_out(order: Order, desk: str, acting: Acting = contextlib.nullcontext) -> Receipt:
    with acting(), files.Lock(os.path.join(desk, "lock"), wait=deadlines.PATIENCE):
        if sys.platform == "win32":
            windows_helper_dir.take_over_former(desk)
        return _Tour(order, desk, acting).run()


def _become(*identity: str) -> Acting:
    for module in _LATE_IMPORTS:
        importlib.import_module(module)
    for agent in registry.NAMES:
        layout_of(agent)
    if sys.platform == "win32":
        return partial(windows.impersonating, *identity)
    import pwd

    uid, gid = map(int, identity)
    try:
        os.initgroups(pwd.getpwuid(uid).pw_name, gid)
    except KeyError:
        os.setgroups([gid])
    os.setgid(gid)
    os.setuid(uid)
    return contextlib.nullcontext


def main(desk: str, *identity: str) -> None:
    """Read an order on stdin, and print its receipt. `identity` is a uid and a gid, or a SID.

    A helper that a hook starts finds its order on the desk, and leaves the receipt there.
    """
    line = sys.stdin.buffer.readline() or files.read(
        os.path.join(desk, helper_start.TAKEN), state_files.MAX_BYTES
    )
    order = msgspec.convert(json.loads(line or ""), Order)
    receipt = carry_out(order, desk, _become(*identity) if identity else contextlib.nullcontext)
    sys.stdout.buffer.write(msgspec.json.encode(receipt) + b"\n")
    sys.stdout.buffer.flush()
    os._exit(0)  # without waiting for a visit that hangs
