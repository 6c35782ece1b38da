"""A round of sync: pull, verify, read the spools, write, self-test, upload, report.

A stage that fails is recorded and the rest go on, so a dead server stops no repair and a full disk
stops no report. Policy comes before anything that users wrote, so that they cannot delay it.
"""

import os
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from agentclient.errors import ClientError
from agentclient.install.accounts import Account, accounts, owner_ids
from agentclient.ledger import intake
from agentclient.machine import Machine
from agentclient.policy.messages import (
    Bundle,
    CheckInAnswer,
    Problem,
    Report,
    RequestOutcome,
)
from agentclient.sync import (
    bundles,
    clock,
    config_sources,
    device,
    disk,
    enforcement,
    failure_report,
    outgoing,
    pausing,
    permissions,
    policy_update,
    question_taking,
    spool_folder,
    state,
    state_folder,
    tool_list,
    upload,
    wsl,
)
from agentclient.sync.config import Config
from agentclient.sync.failures import Failure, LocalFailure, Rejected, Unreachable, Waiting
from agentclient.sync.transport import Server
from agentclient.sync.trust import Target

KEPT_REQUESTS = 50
BRIEF_TIMEOUT = 3
AWAITING_SETTINGS = 10  # seconds between looks, so that a new laptop is soon covered
# What a server, or a proxy before it, may answer because of what a report holds.
_ABOUT_THE_REPORT = (400, 403, 413, 422, 500)
_UNFINISHED = Problem(
    code="round-unfinished",
    detail="The last syncs were cut short. Look in the system's log for what ends the service, "
    "such as a lack of memory.",
    failing=True,
)
T = TypeVar("T")


class Round:
    """Runs the stages of one sync, and collects their failures.

    A `thorough` round, as someone asks for by hand, also does what the service does hourly. With
    `flush` it sends the hourly counts, as every round of an ephemeral device does. `workspaces`
    pairs a user's id with a folder to check as if their hooks had reported it.
    """

    def __init__(
        self,
        machine: Machine,
        *,
        thorough: bool = True,
        flush: bool = False,
        workspaces: Sequence[tuple[str, str]] = (),
    ) -> None:
        self.machine = machine
        with failure_report.on_disk_error(machine):
            self.state = state.load(machine)
        self.failures: list[Failure] = []
        self.next_check_in = 0  # as the server asked, if it answered
        self._thorough = thorough
        self._flush = thorough or flush or self.state.ephemeral
        self._workspaces: list[tuple[str, str]] = [*workspaces]
        self._accounts: list[Account] | None = None  # listed once, as a directory can be slow
        self._has_reported = self._has_new_policy = False
        self._wants_tools = False  # as the server's latest answer has it
        # Set once the index is verified. Questions wait until all else is done.
        self._take_questions: Callable[[], list[str]] = list

    @property
    def failed(self) -> bool:
        return bool(self.failures) or any(p.failing for p in self.state.all_problems())

    @property
    def backs_off(self) -> bool:
        """Whether to back off: only if the server failed, not while waiting for settings."""
        stages = (*self.state.problems.get("server", ()), *self.state.problems.get("upload", ()))
        return any(f.problem() in stages for f in self.failures if not isinstance(f, LocalFailure))

    @property
    def retry_after(self) -> float:
        return max((f.retry_after for f in self.failures if isinstance(f, Unreachable)), default=0)

    def run(self, given: Config | None = None, *, enrolling: bool = False) -> None:
        """Run every stage. Call with `state_folder.locked` held."""
        with self._tracked():
            config, server = self._load_settings(given), None
            if config is not None:
                with self._stage("settings", keep=True):
                    server = Server(self.machine, config)
            if config is None or server is None:
                self.next_check_in = AWAITING_SETTINGS
                self._read_spools()
                self._write_files()
            else:
                with closing(server):
                    self._run_online(server, config, enrolling)
        faults = [failure for failure in self.failures if isinstance(failure, LocalFailure)]
        is_cut_off = any(isinstance(failure, Rejected | Unreachable) for failure in self.failures)
        if faults and not (self._has_reported or is_cut_off):
            failure_report.send(self.machine, faults[0].problem())

    def run_offline(self, bundle: Bundle) -> None:
        """Run a round with a bundle in place of the server. A refused bundle changes nothing."""
        config, shared = config_sources.load(self.machine), outgoing.shared(self.machine)
        applied = policy_update.apply(
            self.machine,
            self.state,
            config,
            bundle.metadata,
            bundles.downloader(bundle),
            groups=sorted({*(bundle.groups or self.state.groups), *config.groups}),
            channels={},
            now=time.time(),
        )
        self._note_applied(applied)
        self.state.problems.pop("policy", None)
        with self._tracked():
            self._load_settings(config)
            self._read_spools(shared)
            self._write_files()

    def run_briefly(self, *, last: bool) -> None:
        """Only report and upload, and give up soon. The `last` says that the client is going."""
        self.state.problems["disk"] = disk.problems(self.machine)
        with disk.reserve_freed(self.machine, "round"):
            self._read_spools()
            self._name_servers()
            record, config = device.load(self.machine), config_sources.load(self.machine)
            if record is None:
                raise Waiting("not-enrolled", "This device is not enrolled.")
            report = state.report(self.machine, self.state)
            report.uninstalled = last
            with closing(Server(self.machine, config, timeout=BRIEF_TIMEOUT)) as server:
                self._check_in(server, config, record, report)
                self._upload(server, record)

    @contextmanager
    def _tracked(self) -> Iterator[None]:
        """Run a round's stages so that it is known if they raise, hang or get killed."""
        self.state.problems |= {"disk": disk.problems(self.machine), "state": []}
        if self.state.unfinished > 1:  # One may have been a shutdown.
            self.state.problems["round"] = [_UNFINISHED]
        self.state.unfinished += 1
        self.state.last_round = int(time.time())
        with disk.reserve_freed(self.machine, "round"):
            self._save()
            with self._stage("round", keep=True), failure_report.watchdog(self.machine):
                try:
                    yield
                finally:
                    self._finish()
            self._save()

    def _finish(self) -> None:
        self.state.unfinished, self.state.problems["round"] = 0, []

    def _load_settings(self, config: Config | None) -> Config | None:
        with self._stage("settings"):
            config = config or config_sources.load(self.machine)
            self.state.server, self.state.configured_groups = config.server, config.groups
        with self._stage("settings", keep=True):
            pausing.follow_settings(self.machine)
        with self._stage("spool"):
            spool_folder.repair(self.machine, in_use=bool(self.state.index))
            wsl.mark_presence(self.machine, present=True)
        return config

    def _read_spools(self, before: outgoing.Shared | None = None) -> None:
        """Turn new spool records into events.

        `before` is what the policy under which they were made shared, if it may have changed since.
        """
        with self._stage("ledger"):
            record = device.load(self.machine)
            self._accounts = accounts(self.machine)
            now = outgoing.shared(self.machine)
            result = intake.read_spools(
                self.machine,
                record.enrolled.pseudonym_key if record else os.urandom(32).hex(),
                with_subjects=now.subjects and (before or now).subjects,
                with_tools=now.tools and (before or now).tools,
                flush=self._flush,
                people=owner_ids(self._accounts),
            )
            self.state.last_called = result.last_called
            self._workspaces += result.workspaces
            self.state.problems["ledger"] = result.problems

    def _run_online(self, server: Server, config: Config, enrolling: bool) -> None:
        record, first_report = None, state.report(self.machine, self.state)
        shared = outgoing.shared(self.machine)
        with self._stage("server"):
            record, answer = self._send_report(
                first_report,
                lambda it: device.connect(self.machine, server, config, it, enrolling=enrolling),
            )
            self._note_answer(record, answer)
            self._pull_policy(server, config, answer)
        self._read_spools(shared)
        self._write_files()
        if record is not None and not self.retry_after:
            sent = self._offer_tools(server, config, record, first_report)
            if not self.retry_after:
                self._upload(server, record)
            self._report_changes(server, config, record, sent)
            if not self.retry_after:
                self.state.warnings += self._take_questions()

    def _offer_tools(
        self, server: Server, config: Config, record: device.DeviceRecord, sent: Report
    ) -> Report:
        """Send the list of tools if the server wants it, and return the last report that it got.

        The list goes before the events, which name its servers. So a changed one is told of now.
        """
        listed = tool_list.load(self.machine)
        if listed and listed.digest != sent.tools_digest:
            self._wants_tools = False
            with self._stage("server", keep=True):
                report = state.report(self.machine, self.state)
                self._check_in(server, config, record, report)
                sent = report
        if listed and self._wants_tools:
            try:
                server.send("tools", listed, compress=True)
            except Failure as failure:  # The next check-in's answer asks again.
                self.state.warnings.append(f"The list of tools could not be sent: {failure}")
        return sent

    def _check_in(
        self, server: Server, config: Config, record: device.DeviceRecord, report: Report
    ) -> None:
        answer = self._send_report(
            report, lambda it: device.check_in(self.machine, server, config, record, it)
        )
        self._note_answer(record, answer)

    def _send_report(self, report: Report, send: Callable[[Report], T]) -> T:
        """Send the report, or if it is refused a short one that says so and still gets policy."""
        self.state.problems["report"] = []
        try:
            return send(report)
        except (Rejected, Unreachable) as error:
            is_busy = isinstance(error, Unreachable) and error.retry_after
            if is_busy or error.status not in _ABOUT_THE_REPORT:
                raise
            detail = f"This device's full report was refused (HTTP {error.status}): {error}"
            failure = Failure("report-refused", f"{detail} Look at the server's or proxy's log.")
        short = state.short_report(self.machine, self.state, failure.problem())
        short.uninstalled = report.uninstalled
        answer = send(short)
        self._record("report", failure)
        return answer

    def _note_answer(self, record: device.DeviceRecord, answer: CheckInAnswer) -> None:
        self.state.device, self.next_check_in = record.enrolled.device, answer.next_check_in
        self.state.ephemeral, self._wants_tools = record.enrolled.ephemeral, answer.wants_tools
        self._note_requests(answer.requests)

    def _pull_policy(self, server: Server, config: Config, answer: CheckInAnswer) -> None:
        def download(target: Target) -> bytes:
            with suppress(KeyError, zlib.error):
                return zlib.decompressobj().decompress(
                    answer.targets[target.digest], target.length + 1
                )
            return server.get(f"/device/v1/targets/{target.digest}", target.length)

        with self._stage("policy"):
            self.state.problems["policy"] += clock.problems(time.time() - answer.server_time)
            groups = sorted({*answer.groups, *config.groups})
            # A clock that is behind must not bring expired metadata back to life.
            now = max(time.time(), answer.server_time)
            applied = policy_update.apply(
                self.machine,
                self.state,
                config,
                answer.metadata,
                download,
                groups=groups,
                channels=answer.channels,
                now=now,
            )
            self._note_applied(applied)
            self._take_questions = partial(
                question_taking.take, self.machine, config, download, groups, now
            )

    def _note_applied(self, applied: policy_update.Applied) -> None:
        self._has_new_policy = applied.changed
        self.state.problems["releases"] = []
        for failure in applied.behind:
            self._record("releases", failure)

    def _write_files(self) -> None:
        self.state.problems["store"] = state.policy_damage(self.machine, self.state)
        with self._stage("rights"):
            permissions.repair(self.machine, self.state)
            self.state.problems["rights"] = permissions.problems(self.machine, self.state)
        with self._stage("layers"):
            self.state.problems["layers"] = enforcement.write(
                self.machine, self.state, self._workspaces, self._accounts, test=self._thorough
            )
        self._name_servers()

    def _name_servers(self) -> None:
        with self._stage("ledger", keep=True):
            servers = tool_list.servers(self.machine)
            intake.name_servers(self.machine, servers, flush=self._flush)

    def _upload(self, server: Server, record: device.DeviceRecord) -> None:
        with self._stage("upload"):
            upload.send_events(self.machine, server, record.enrolled.device)
            self._note_requests(upload.send_requests(self.machine, server))

    def _report_changes(
        self, server: Server, config: Config, record: device.DeviceRecord, sent: Report
    ) -> None:
        self._finish()
        self._save()
        report = state.report(self.machine, self.state)
        # Of an index that changes nothing here, the next round's check-in tells soon enough.
        is_same_policy = not self._has_new_policy and sent.index
        if report == (replace(sent, index=report.index) if is_same_policy else sent):
            self._has_reported = True
        elif not self.retry_after:
            with self._stage("server", keep=True):
                self._check_in(server, config, record, report)
                self._has_reported = True

    def _note_requests(self, outcomes: list[RequestOutcome]) -> None:
        latest = {outcome.reference: outcome for outcome in (*self.state.requests, *outcomes)}
        self.state.requests = list(latest.values())[-KEPT_REQUESTS:]

    def _save(self) -> None:
        with self._stage("state", keep=True):
            state.save(self.machine, self.state)

    @contextmanager
    def _stage(self, stage: state.Stage, *, keep: bool = False) -> Iterator[None]:
        """Run the block as a stage and record its failure. Unless `keep`, clear old problems."""
        if not keep:
            self.state.problems[stage] = []
        try:
            yield
        except Exception as error:
            self._record(stage, error if isinstance(error, Failure) else LocalFailure(stage, error))

    def _record(self, stage: state.Stage, failure: Failure) -> None:
        if failure.problem() not in self.state.problems.setdefault(stage, []):
            self.failures.append(failure)
            self.state.problems[stage].append(failure.problem())


def report_now(machine: Machine, *, last: bool = False) -> bool:
    """Send a report at once, and return whether the server got it. Never raises or waits long."""
    try:
        with state_folder.locked(machine, wait=BRIEF_TIMEOUT):
            Round(machine).run_briefly(last=last)
    except (ClientError, OSError):
        return False
    return True
