"""Answers one hook call. The relay runs this in its own process, and so does the warm worker.

Its imports are its cost: keep to built-in modules here and in all that it imports.
"""

from __future__ import annotations

import time

from agentclient import lightjson
from agentclient.agents import answers, registry
from agentclient.agents.protocol import PROMPT_KINDS, SELF_TEST, TOOL_KINDS, UNKNOWN, Answer
from agentclient.agents.reading import read_call
from agentclient.engine import context, pause, store
from agentclient.engine.decide import could_stop, decide
from agentclient.engine.disk import DiskPlace
from agentclient.engine.homes import home_of
from agentclient.errors import LimitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentclient.agents.protocol import Agent, Call
    from agentclient.engine.compiled import Compiled
    from agentclient.engine.verdict import Verdict
    from agentclient.ledger import records
    from agentclient.machine import Machine
    from agentclient.supervision.journal import Journal

_MAX_ROOTS = 64
_MAX_ID = 200


class Request:
    __slots__ = ("agent", "fault", "home_hint", "payload", "started")

    def __init__(
        self, agent: str, payload: bytes, started: float, home_hint: str = "", fault: str = ""
    ) -> None:
        self.agent = agent
        self.payload = payload
        self.started = started  # on the monotonic clock
        self.home_hint = home_hint
        self.fault = fault  # why the payload is not to be judged, if the relay knows already


class Reply:
    """What to print, and what to record once it is out."""

    __slots__ = ("journal", "linger_ms", "output", "place", "records", "verdict")

    def __init__(self) -> None:
        self.output = b"{}\n"
        self.linger_ms = 0
        self.records: list[records.Record] = []
        self.place: DiskPlace | None = None
        self.verdict: Verdict | None = None
        self.journal: Journal | None = None


class Gate:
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

    def answer(self, request: Request) -> Reply:
        """Raises KeyError for an agent that this client does not know, and nothing else."""
        agent, policy, reply = registry.load(request.agent), self.policy(), Reply()
        call = read_call(agent, request.payload, self.machine.os, request.fault)
        if SELF_TEST in call.payload:
            answer = self._self_test(call, policy)
        elif policy is None:
            answer = Answer()
        else:
            record = _record(call)
            reply.records.append(record)
            paused = pause.current(self.machine)
            answer = Answer() if paused else self._guarded(policy, call, request, record, reply)
            record["ms"] = round((time.monotonic() - request.started) * 1000, 1)
        return _finish(reply, agent, agent.write(call, answer), answer.is_silent, policy)

    def run_hook(self, hook_id: str, request: Request) -> Reply:
        """Run a signed `script` or `run` hook. One that is no longer there has no objection."""
        from agentclient import hooks

        agent, policy, reply = registry.load(request.agent), self.policy(), Reply()
        call = read_call(agent, request.payload, self.machine.os, request.fault)
        fields = silence = agent.write(call, Answer())
        if policy and hook_id in policy.data["hooks"] and not pause.current(self.machine):
            place = self._place(call, request)
            fields, reply.records = hooks.run(self.machine, policy, hook_id, call, place)
        return _finish(reply, agent, fields, fields == silence, policy)

    def settle(self, reply: Reply) -> None:
        """Do what can wait until the agent has its answer. Never raises."""
        if reply.records:
            from agentclient.install import nudge
            from agentclient.ledger import spool

            for record in reply.records:
                spool.append(self.machine, record)
            nudge.start_helper_if_due(self.machine)
        if reply.journal:
            try:
                reply.journal.save()
            except OSError:  # Supervision then misses a move.
                return

    def _place(self, call: Call, request: Request) -> DiskPlace:
        roots = call.roots[:_MAX_ROOTS]
        home = home_of(self.machine, roots[0] if roots else call.cwd, request.home_hint)
        return DiskPlace(self.machine, home, call.cwd, roots)

    def _self_test(self, call: Call, policy: Compiled | None) -> Answer:
        from agentclient.agents import selftest

        if policy is not None:
            decide(policy, call.action, DiskPlace(self.machine, ""))
        return selftest.answer(str(call.payload[SELF_TEST]), has_policy=policy is not None)

    def _guarded(
        self, policy: Compiled, call: Call, request: Request, record: records.Call, reply: Reply
    ) -> Answer:
        try:
            reply.place = place = self._place(call, request)
            record["workspaces"] = [root for root in place.roots if place.local(root)]
            if call.fault:
                return _on_error(policy, call, call.fault, reply.place, record)
            answer = _judge(policy, call, place, record, reply)
        except LimitError as error:
            return _on_error(policy, call, str(error), reply.place, record)
        except Exception as error:
            # Only its type: the text of an error can quote the payload.
            fault = f"an internal error ({type(error).__name__})"
            return _on_error(policy, call, fault, None, record)
        try:
            self._advise(policy, call, place, answer, reply)
        except Exception as error:  # Advice never decides a permission, even by failing.
            record["error"] = f"no advice could be given ({type(error).__name__})"
        return answer

    def _advise(
        self, policy: Compiled, call: Call, place: DiskPlace, answer: Answer, reply: Reply
    ) -> None:
        point = call.point
        # A follow-up is itself a turn that ends in a stop, so only the first stop may get one.
        is_last_word = point.moment == "stop" and (call.loop_count or call.interrupted)
        can_speak = bool(point.context) and answer.permission != "deny" and not is_last_word
        texts = []
        is_watched = call.conversation and point.moment in ("prompt", "after", "stop")
        if is_watched and answer.permission != "deny" and _supervises(policy):
            from agentclient.supervision.watching import Watch

            watch = Watch(self.machine, policy, call, place)
            reply.journal = watch.journal
            reply.records += watch.records
            texts += [watch.text] if can_speak else []
        for at in point.carries if can_speak else ():
            texts += context.advice(policy, at, call.action, place)
        answer.context = context.bounded(texts)


def _supervises(policy: Compiled) -> bool:
    return any("supervision" in origin for origin in policy.origins)


def _record(call: Call) -> records.Call:
    record: records.Call = {"kind": "call", "agent": call.agent, "point": call.point.event}
    if call.conversation:
        record["conversation"] = call.conversation[:_MAX_ID]
    if call.tokens:
        record["tokens"] = call.tokens
    return record


def _judge(
    policy: Compiled, call: Call, place: DiskPlace, record: records.Call, reply: Reply
) -> Answer:
    if not call.point.judges:
        return Answer()
    reply.verdict = verdict = decide(policy, call.action, place)
    identity = answers.identity(call, verdict.command)
    answer = answers.answer_to(call, verdict, answers.reference(identity))
    _describe(record, call, identity, answer)
    if hit := verdict.finding:
        denied_instead = hit.enforced and answer.permission == "deny"
        record["matches"] = [
            {
                "rule": hit.rule["id"],
                "verdict": "deny" if denied_instead else hit.action,
                "enforced": hit.enforced,
                "severity": hit.rule["severity"],
                "release": hit.origin["digest"],
            }
        ]
    return answer


def _describe(record: records.Call, call: Call, identity: str, answer: Answer) -> None:
    record["action"], record["reference"] = identity, answers.reference(identity)
    record["type"], record["subject"] = call.action.summary()
    rewritten = answer.permission == "allow" and answer.command is not None
    record["verdict"] = "rewrite" if rewritten else answer.permission
    if call.call_id:
        record["call_id"] = call.call_id[:_MAX_ID]


def _on_error(
    policy: Compiled, call: Call, fault: str, place: DiskPlace | None, record: records.Call
) -> Answer:
    """Apply `on_error` where an enforcing rule could have applied, and allow otherwise."""
    record["error"] = fault
    point, kinds = call.point, {*TOOL_KINDS, *PROMPT_KINDS}
    if point is not UNKNOWN:
        kinds = set(point.judges) if point.block else set()
        if all(call.action.tools) and call.action.kinds():
            kinds &= call.action.kinds()
    # A payload that could not be read does not say where it happens.
    place = place if place and place.roots and not call.fault else None
    if policy.settings["on_error"] != "deny" or not could_stop(policy, kinds, place):
        return Answer()
    identity = answers.identity(call)
    contact = next((origin["contact"] for origin in policy.origins if origin["contact"]), "")
    answer = answers.failure(fault, contact, answers.reference(identity))
    _describe(record, call, identity, answer)
    return answer


def _finish(
    reply: Reply, agent: Agent, fields: dict[str, Any], is_silent: bool, policy: Compiled | None
) -> Reply:
    reply.output = lightjson.dumps(fields).encode() + b"\n"
    if policy and agent.LINGERS and (policy.settings["fail_closed"] or not is_silent):
        reply.linger_ms = policy.settings["linger_ms"]
    return reply
