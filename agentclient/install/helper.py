"""Writes one user's own files, with that user's rights, so that a link gains them nothing."""

import contextlib
import importlib
import json
import os
import sys
from collections.abc import Iterator
from typing import Literal

import msgspec

from agentclient import files, saved
from agentclient.errors import ClientError
from agentclient.install import foreign, managed, nudge, projects
from agentclient.install.json_hooks import CursorHooks
from agentclient.install.managed import ManagedFile
from agentclient.install.orders import RECEIPT, Order, Receipt, Result

HOOKS_FILE = os.path.join(".cursor", "hooks.json")
# In a trial under --root, the runtime can be closed to the user.
_LATE_IMPORTS = (
    "agentclient.agents.js_regex",
    "dulwich.index",
    "fcntl",
    *(f"encodings.utf_{form}" for form in ("8_sig", "16", "16_le", "16_be", "32")),
)


def carry_out(order: Order, desk: str) -> None:
    with files.Lock(os.path.join(desk, "lock")):
        receipt = os.path.join(desk, RECEIPT)
        saved.save(receipt, _Errand(order, desk, saved.load(receipt, Receipt)).run())


def records_on(desk: str, layer: str) -> str:
    return os.path.join(desk, layer)


class _Errand:
    def __init__(self, order: Order, desk: str, last: Receipt | None) -> None:
        self.order = order
        self.desk = desk
        self.receipt = Receipt(order=order.digest)
        repeated = last.results if last and last.order == order.digest else []
        self.settled = {result.path for result in repeated if result.state == "written"}
        self.form = CursorHooks(repair=False, extra_events=order.extra_events)

    def run(self) -> Receipt:
        self.user_layer()
        self.project_layer()
        return self.receipt

    def user_layer(self) -> None:
        path = os.path.join(self.order.home, HOOKS_FILE) if self.order.home else None
        self.release_others("user", {path} if path and self.order.user else set())
        if path is None:
            return
        with self.reporting("user", path) as file:
            if self.order.user:
                if _escapes_as_root(path, self.order.home):
                    raise projects.LeftAloneError(path, "links out of a home that root owns")
                repaired = file.write(self.order.user).changed and path in self.settled
                self.receipt.results.append(Result("user", path, "written", repaired=repaired))

    def project_layer(self) -> None:
        wanted = {}
        for workspace in self.order.workspaces:
            found = projects.at(workspace, self.order.home)
            watched = found[0].config if found else os.path.join(workspace, ".git")
            self.receipt.stamps.setdefault(watched, managed.stamp(watched))
            for project in found:
                if project.folder != os.path.realpath(self.order.home or os.devnull):
                    wanted[project.file] = project, project.entries(self.order.project)
        self.release_others("project", {path for path, (_, entries) in wanted.items() if entries})
        for path, (project, entries) in wanted.items():
            with self.reporting("project", path) as file:
                if entries:
                    project.write(file, entries)
                    self.receipt.results.append(Result("project", path, "written"))

    def release_others(self, layer: Literal["user", "project"], keep: set[str]) -> None:
        for path in managed.held_paths(records_on(self.desk, layer)):
            if path not in keep:
                with self.reporting(layer, path, survey=False) as file:
                    projects.release(file) if layer == "project" else file.release()

    @contextlib.contextmanager
    def reporting(
        self, layer: Literal["user", "project"], path: str, *, survey: bool = True
    ) -> Iterator[ManagedFile]:
        file = ManagedFile(path, self.form, records_on(self.desk, layer))
        results = self.receipt.results
        try:
            yield file
        except projects.LeftAloneError as error:
            results.append(Result(layer, path, "skipped", error.cause, str(error)))
        except ClientError as error:
            advice = f"{error}. The file was left alone: mend it, and its hooks will be written."
            results.append(Result(layer, path, "skipped", "is broken", advice))
        except OSError as error:
            warning = f"{path} could not be written: {error.strerror}"
            results.append(Result(layer, path, "failed", "could not be written", warning))
            self.receipt.stamps[path] = managed.STALE
        self.receipt.stamps.setdefault(path, file.stamp())
        if survey:
            self.receipt.foreign_hooks += foreign.describe("cursor", layer, file.entries())


def _escapes_as_root(path: str, home: str) -> bool:
    """Under `--root`, a home can be root's own, and then there are no lesser rights to take on."""
    inside = os.path.realpath(path).startswith(os.path.join(os.path.realpath(home), ""))
    return sys.platform != "win32" and os.geteuid() == 0 and not inside


def _become(uid: int, gid: int) -> None:
    if sys.platform != "win32":
        import pwd

        for module in _LATE_IMPORTS:
            importlib.import_module(module)
        try:
            os.initgroups(pwd.getpwuid(uid).pw_name, gid)
        except KeyError:
            os.setgroups([gid])
        os.setgid(gid)
        os.setuid(uid)


def main(desk: str, *identity: str) -> None:
    """Root passes a uid and gid, and the order on stdin. For a hook, it waits on the desk."""
    if identity:
        order: Order | None = msgspec.convert(json.load(sys.stdin), Order)
        _become(*map(int, identity))
    else:
        order = saved.load(os.path.join(desk, nudge.TAKEN), Order)
    if order is not None:
        carry_out(order, desk)
