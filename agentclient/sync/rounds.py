"""One round: read the spools, pull, verify, write, self-test, upload, report.

A stage that fails is recorded and the rest go on, so a dead server stops no repair and a full disk
stops no report.
"""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager

import msgspec

from agentclient import files
from agentclient.errors import ClientError
from agentclient.install import protection
from agentclient.ledger import intake, spool
from agentclient.machine import Machine
from agentclient.policy import selection
from agentclient.policy.messages import (
    Bundle,
    CheckInAnswer,
    HeldRelease,
    Problem,
    Report,
    RequestOutcome,
)
from agentclient.sync import (
    clock,
    device,
    enforcement,
    outgoing,
    pausing,
    releases,
    sources,
    state,
    trust,
    upload,
    wsl,
)
from agentclient.sync.config import Config
from agentclient.sync.failures import Failure, Unreachable, Waiting
from agentclient.sync.transport import Server

KEPT_REQUESTS = 50
BRIEF_TIMEOUT = 3
AWAITING_SETTINGS = 10  # seconds between looks, so that a new laptop is soon covered


class Round:
    """A `thorough` round, as someone asks for by hand, also does what the service does hourly."""

    def __init__(self, machine: Machine, *, thorough: bool = True) -> None:
        self.machine = machine
        self.state = state.load(machine)
        self.failures: list[Failure] = []
        self.next_check_in = 0  # as the server asked, if it answered
        self._thorough = thorough
        self._workspaces: list[tuple[str, str]] = []

    @property
    def failed(self) -> bool:
        return bool(self.failures) or any(p.failing for p in self.state.all_problems())

    @property
    def backs_off(self) -> bool:
        """Whether the server failed us. Waiting for settings costs it nothing."""
        stages = (*self.state.problems.get("server", ()), *self.state.problems.get("upload", ()))
        return any(failure.code == problem.code for failure in self.failures for problem in stages)

    @property
    def retry_after(self) -> float:
        return max((f.retry_after for f in self.failures if isinstance(f, Unreachable)), default=0)

    def run(self, given: Config | None = None, *, enrolling: bool = False) -> None:
        """Call with `exclusive` held."""
        config = self._begin(given)
        server = None
        if config is not None:
            with self._stage("settings", keep=True):
                server = Server(self.machine, config)
        if config is None or server is None:
            self.next_check_in = AWAITING_SETTINGS
            self._write()
        else:
            with closing(server):
                self._online(server, config, enrolling)
        self._save()

    def run_offline(self, bundle: Bundle) -> None:
        """Take a bundle for the server's answer. A refused one changes nothing."""
        config = sources.load(self.machine)
        self._switch(
            config,
            bundle.metadata,
            lambda target: bundle.targets.get(target.digest, "").encode(),
            groups=sorted({*(bundle.groups or self.state.groups), *config.groups}),
            channels={},
            now=time.time(),
        )
        self.state.problems.pop("policy", None)
        self._begin(config)
        self._write()
        self._save()

    def run_briefly(self, *, last: bool) -> None:
        """Only report and upload, and give up soon. The `last` says that the client is going."""
        self._read_spools()
        known, config = device.load(self.machine), sources.load(self.machine)
        if known is None:
            raise Waiting("not-enrolled", "This device is not enrolled.")
        report = state.report(self.machine, self.state)
        report.uninstalled = last
        with closing(Server(self.machine, config, timeout=BRIEF_TIMEOUT)) as server:
            device.check_in(self.machine, server, config, known, report)
            self._upload(server, known)

    def _begin(self, config: Config | None) -> Config | None:
        self.state.last_round = int(time.time())
        self.state.problems["state"] = []
        wsl.announce(self.machine, present=True)
        self._read_spools()
        with self._stage("settings"):
            pausing.follow_settings(self.machine)
            config = config or sources.load(self.machine)
            self.state.server, self.state.configured_groups = config.server, config.groups
        return config

    def _read_spools(self) -> None:
        with self._stage("ledger"):
            known = device.load(self.machine)
            taken = intake.take(
                self.machine,
                known.enrolled.pseudonym_key if known else os.urandom(32).hex(),
                with_subjects=outgoing.shares_subjects(self.machine),
                flush=self._thorough,
            )
            self.state.last_called, self._workspaces = taken.last_called, taken.workspaces

    def _online(self, server: Server, config: Config, enrolling: bool) -> None:
        known, told = None, state.report(self.machine, self.state)
        with self._stage("server"):
            known, answer = device.connect(self.machine, server, config, told, asked=enrolling)
            self._hear(known, answer)
            self._pull(server, config, answer)
        self._write()
        if known is not None and not self.retry_after:
            self._upload(server, known)
            self._report(server, config, known, told)

    def _hear(self, known: device.Device, answer: CheckInAnswer) -> None:
        self.state.device, self.next_check_in = known.enrolled.device, answer.next_check_in
        self._note_requests(answer.requests)

    def _pull(self, server: Server, config: Config, answer: CheckInAnswer) -> None:
        with self._stage("policy"):
            self.state.problems["policy"] += clock.problems(time.time() - answer.server_time)
            self._switch(
                config,
                answer.metadata,
                lambda target: server.get(f"/device/v1/targets/{target.digest}", target.length),
                groups=sorted({*answer.groups, *config.groups}),
                channels=answer.channels,
                # A clock that is behind must not bring expired metadata back to life.
                now=max(time.time(), answer.server_time),
            )

    def _switch(
        self,
        config: Config,
        metadata: Mapping[str, str],
        download: releases.Download,
        *,
        groups: list[str],
        channels: Mapping[str, str],
        now: float,
    ) -> None:
        known = device.load(self.machine)
        first_root, name = (known.enrolled.root, known.enrolled.device) if known else ("", "")
        trusted = trust.update(
            self.machine, config.root_sha256, metadata, first_root=first_root, now=now
        )
        self.state.problems["trust"] = trust.expiry_warnings(trusted, now)
        policy = releases.assemble(
            self.machine, trusted, download, device=name, groups=groups, channels=channels
        )
        if enforcement.switch(self.machine, policy):
            self.state.self_tested = 0
        self.state.groups, self.state.last_sync = groups, int(time.time())
        self.state.index = trusted.targets[selection.INDEX_TARGET].digest
        self.state.releases = [
            HeldRelease(name=r["name"], number=r["number"], digest=policy["digests"][r["name"]])
            for r in policy["sets"]
        ]

    def _write(self) -> None:
        self.state.problems["store"] = state.damage(self.machine, self.state)
        with self._stage("layers"):
            self.state.problems["layers"] = enforcement.write(
                self.machine, self.state, self._workspaces, test=self._thorough
            )

    def _upload(self, server: Server, known: device.Device) -> None:
        with self._stage("upload"):
            upload.send_events(self.machine, server, known.enrolled.device)
            self._note_requests(upload.send_requests(self.machine, server))

    def _report(self, server: Server, config: Config, known: device.Device, told: Report) -> None:
        self._save()
        report = state.report(self.machine, self.state)
        if report != told and not self.retry_after:
            with self._stage("server"):
                self._hear(known, device.check_in(self.machine, server, config, known, report))

    def _note_requests(self, outcomes: list[RequestOutcome]) -> None:
        latest = {outcome.reference: outcome for outcome in (*self.state.requests, *outcomes)}
        self.state.requests = list(latest.values())[-KEPT_REQUESTS:]

    def _save(self) -> None:
        with self._stage("state", keep=True):
            state.save(self.machine, self.state)

    @contextmanager
    def _stage(self, stage: state.Stage, *, keep: bool = False) -> Iterator[None]:
        if not keep:
            self.state.problems[stage] = []
        try:
            yield
        except (ClientError, OSError) as error:
            failure = error if isinstance(error, Failure) else _local_failure(stage, error)
            problem = Problem(code=failure.code, detail=str(failure), failing=failure.failing)
            if problem not in self.state.problems.setdefault(stage, []):
                self.failures.append(failure)
                self.state.problems[stage].append(problem)


def prepare(machine: Machine) -> None:
    protection.secure_state(machine)
    files.make_dirs(machine.private_dir, 0o700)
    spool.prepare(machine)


def exclusive(machine: Machine, *, wait: float = 300) -> files.Lock:
    return files.Lock(machine.state("private", "sync.lock"), wait=wait)


def report_now(machine: Machine, *, last: bool = False) -> bool:
    """Returns whether the server heard. Never raises, and never waits long."""
    try:
        with exclusive(machine, wait=BRIEF_TIMEOUT):
            Round(machine).run_briefly(last=last)
    except (ClientError, OSError):
        return False
    return True


def refuse_if_uninstalled(machine: Machine) -> None:
    if state.uninstalled(machine):
        raise ClientError(state.UNINSTALLED)


def read_bundle(data: bytes, name: str) -> Bundle:
    try:
        bundle = msgspec.json.decode(data, type=Bundle)
    except (ValueError, RecursionError) as error:
        raise ClientError(f"{name} is not a whole bundle: {error}. Copy it again.") from error
    if bundle.format != 1:
        raise ClientError(f"{name} has format {bundle.format}: client too old. Upgrade it.")
    return bundle


def _local_failure(stage: state.Stage, error: Exception) -> Failure:
    # A ledger in trouble loses evidence, but the policy is still enforced.
    kind = Waiting if stage in ("ledger", "upload") else Failure
    if isinstance(error, OSError):
        # Without the file's name, which may be a scratch name that differs each round.
        return kind("disk", f"Cannot use the client's files: {error.strerror or error}.")
    return kind(f"{stage}-failed", str(error))
