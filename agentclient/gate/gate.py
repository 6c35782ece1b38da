"""Answers one hook call. The relay runs this in its own process, and so does the warm worker.

Its imports are its cost: keep to built-in modules here and in all that it imports.
"""

from __future__ import annotations

import os
import time

from agentclient import lightjson
from agentclient.agents import registry
from agentclient.agents.protocol import SELF_TEST, Answer
from agentclient.engine import context, pause, store
from agentclient.engine.disk import DiskPlace
from agentclient.engine.homes import home_of
from agentclient.judging import judge, read_call
from agentclient.ledger import calls, replay_facts
from agentclient.machine import WAITING_REQUEST

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from agentclient.agents.protocol import Agent, Call
    from agentclient.agents.questions import Passes
    from agentclient.engine.compiled import Compiled
    from agentclient.judging import Judgement
    from agentclient.ledger import records
    from agentclient.machine import Machine
    from agentclient.supervision.journal import Journal

_MAX_ROOTS = 64


class HookRequest:
    """One hook call, as the relay received it."""

    __slots__ = ("agent", "fault", "home_hint", "payload", "started")

    def __init__(
        self, agent: str, payload: bytes, started: float, home_hint: str = "", fault: str = ""
    ) -> None:
        self.agent = agent
        self.payload = payload
        self.started = started  # on the monotonic clock
        self.home_hint = home_hint
        self.fault = fault  # why the payload is not to be judged, if the relay knows already


class HookReply:
    """What to print, and what to record once it is out."""

    __slots__ = ("journal", "linger_ms", "output", "place", "records")

    def __init__(self) -> None:
        self.output = b"{}\n"
        self.linger_ms = 0
        self.records: list[records.Record] = []
        self.place: DiskPlace | None = None
        self.journal: Journal | None = None


class Gate:
    """Answers hook calls by the device's policy, which it keeps loaded until that changes."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._loaded: tuple[object, Compiled | None] = None, None

    def policy(self) -> Compiled | None:
        # Stamped first: a switch in between then costs a second load, not a stale policy.
        stamp = store.stamp(self.machine)
        known, policy = self._loaded  # One value, since a worker has several threads.
        if stamp != known or policy is None:
            policy = store.load(self.machine)
            self._loaded = stamp, policy
        return policy

    def answer(self, request: HookRequest) -> HookReply:
        """Judge a call by the rules. Raises KeyError for an unknown agent, and nothing else."""
        agent, policy, reply = registry.load(request.agent), self.policy(), HookReply()

        def locate(call: Call) -> DiskPlace:
            reply.place = place_of(self.machine, call, request.home_hint)
            return reply.place

        in_force = None if pause.current(self.machine) else policy
        passes = self._passes(request, "")
        judgement = judge(
            in_force, agent, request.payload, self.machine.os, locate, request.fault, passes
        )
        if SELF_TEST in judgement.call.payload:
            from agentclient.agents import selftest

            nonce = str(judgement.call.payload[SELF_TEST])
            judgement.answer = selftest.answer(nonce, judgement.fault, has_policy=bool(policy))
        elif policy is not None:
            self._supervise(policy, judgement, reply)
            record = calls.record_of(judgement, reply.place)
            if judgement.identity and reply.place and not judgement.call.fault:
                record["replay"] = replay_facts.of(judgement.call, record["subject"], reply.place)
            record["ms"] = round((time.monotonic() - request.started) * 1000, 1)
            reply.records.insert(0, record)
        return _finish(reply, agent, judgement.output(), judgement.answer.is_silent, policy)

    def run_hook(self, hook_id: str, request: HookRequest) -> HookReply:
        """Run a signed `script` or `run` hook. One that is no longer there has no objection."""
        from agentclient.gate.hooks import runner

        agent, policy, reply = registry.load(request.agent), self.policy(), HookReply()
        call = read_call(agent, request.payload, self.machine.os, request.fault)
        fields = silence = agent.write(call, Answer())

        def locate(call: Call) -> DiskPlace:
            return place_of(self.machine, call, request.home_hint)

        if policy and hook_id in policy.data["hooks"] and not pause.current(self.machine):
            passes = self._passes(request, hook_id)
            fields, reply.records = runner.run(
                self.machine, policy, hook_id, agent, call, locate, passes
            )
        return _finish(reply, agent, fields, fields == silence, policy)

    def record_call(self, reply: HookReply) -> None:
        """Write the call's records, once the agent has its answer. Never raises."""
        if reply.records:
            from agentclient.ledger import spool

            for record in reply.records:
                spool.append(self.machine, record)
            helper_dir = self.machine.helper_dir(spool.user_label())
            if os.access(os.path.join(helper_dir, WAITING_REQUEST), os.F_OK):
                from agentclient.install.users import helper_start

                helper_start.start_for_waiting_request(helper_dir)
        if reply.journal:
            try:
                reply.journal.save()
            except OSError:  # Supervision then misses a move.
                return

    def _passes(self, request: HookRequest, hook_id: str) -> Callable[[], Passes]:
        """A way to the store of `allow`, which is imported only when an ask becomes a deny."""

        def claimant() -> Passes:
            from agentclient.ledger.claims import Claimant

            return Claimant(self.machine, f"{request.agent} {hook_id}", request.started)

        return claimant

    def _supervise(self, policy: Compiled, judgement: Judgement, reply: HookReply) -> None:
        """Let supervision see the call, and put what it has to say before the policy's advice."""
        call, answer = judgement.call, judgement.answer
        is_watched = call.conversation and call.point.moment in ("prompt", "after", "stop")
        is_allowed = answer.permission != "deny" and not judgement.fault
        if not (is_watched and is_allowed and reply.place and _supervises(policy)):
            return
        try:
            from agentclient.supervision.supervisor import Supervisor

            supervisor = Supervisor(self.machine, policy, call, reply.place)
            reply.journal = supervisor.journal
            reply.records += supervisor.records
            if judgement.can_advise:
                answer.context = context.bounded([supervisor.text, *judgement.advice])
        except Exception as error:  # Advice never decides a permission, even by failing.
            judgement.trouble = f"no advice could be given ({type(error).__name__})"


def place_of(machine: Machine, call: Call, home_hint: str) -> DiskPlace:
    """Where on this device the call happens. The call also learns where its agent's files are."""
    roots = call.roots[:_MAX_ROOTS]
    home = home_of(machine, roots[0] if roots else call.cwd, home_hint)
    place = DiskPlace(machine, home, call.cwd, roots)
    call.local = machine.local
    # A call has this where it needs the agent's files, and its payload does not show the home.
    if read_home := getattr(call, "read_home", None):
        read_home(place.local(place.home))
    return place


def _supervises(policy: Compiled) -> bool:
    return any("supervision" in origin for origin in policy.origins)


def _finish(
    reply: HookReply, agent: Agent, fields: dict[str, Any], is_silent: bool, policy: Compiled | None
) -> HookReply:
    reply.output = lightjson.dumps(fields).encode() + b"\n"
    lingers = agent.QUIRKS.loses_quick_answers
    if policy and lingers and (policy.settings["fail_closed"] or not is_silent):
        reply.linger_ms = policy.settings["linger_ms"]
    return reply
