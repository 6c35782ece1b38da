"""Turns a verdict into what a hook point can answer, and words the message."""

from __future__ import annotations

from _blake2 import blake2b  # hashlib would load OpenSSL.

from agentclient import lightjson
from agentclient.agents.protocol import Answer
from agentclient.engine.action import type_key
from agentclient.engine.context import clean

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.agents.protocol import Call
    from agentclient.engine.verdict import Hit, Verdict

CANNOT_ASK = "It needs approval, which cannot be asked for here."
_MAX_SHOWN = 200
_STAY_WITHIN = "Do not work around this. Take another approach, or tell the user what was blocked."


def identity(call: Call, command: str | None = None) -> str:
    """A digest that every hook of one action shares. `command` is its rewritten form."""
    action = call.action
    kind, subject = action.summary()
    parts = [call.conversation, kind]
    if action.prompt is not None:
        parts += [call.turn, action.prompt]
    parts.append(type_key(subject) if kind == "subagent" else command or subject)
    parts += [file.text or file.glob for file in action.files[:1]]
    if action.mcp:
        parts.append(lightjson.dumps(action.mcp.arguments))
    digest = blake2b(digest_size=16)
    for part in parts:
        digest.update(part.encode(errors="replace") + b"\0")
    return digest.hexdigest()


def reference(action_identity: str, rule: str = "") -> str:
    """The short code that a developer quotes to ask about a denial.

    It differs by the rule that the answer names, since the server takes one request for each
    reference, and another rule may object once that one is lifted.
    """
    return blake2b(f"{action_identity}{rule}".encode(errors="replace"), digest_size=4).hexdigest()


def blocking(call: Call, verdict: Verdict) -> list[Hit]:
    """The hits that deny the call: each deny, and what this hook point cannot do otherwise."""
    point, refused = call.point, ["deny"]
    if verdict.command is not None and point.rewrite is None:
        refused.append("rewrite")
    if point.ask is None and not call.provisional:
        refused.append("ask")
    return _enforced(verdict, *refused) if point.block else []


def objections(call: Call, verdict: Verdict) -> list[Hit]:
    """The hits behind the call's deny, or else behind its ask. The answer names the first."""
    return blocking(call, verdict) or (_enforced(verdict, "ask") if call.point.ask else [])


def _enforced(verdict: Verdict, *actions: str) -> list[Hit]:
    return [hit for it in actions for hit in verdict.hits if hit.enforced and hit.action == it]


def answer_to(call: Call, verdict: Verdict, ref: str) -> Answer:
    if blockers := blocking(call, verdict):
        notes = {
            "rewrite": f"Run this instead: {clean(verdict.command or '')}",
            "ask": CANNOT_ASK,
        }
        return _objection("deny", blockers[0], ref, notes.get(blockers[0].action, ""))
    answer, hit = Answer(), verdict.decisive
    if hit is None or call.point.block is None:
        return answer
    if hit.action == "ask" and call.point.ask:
        answer = _objection("ask", hit, ref)
    elif hit.action == "rewrite":
        answer.message = f"Policy {hit.rule['id']} changed this command. {hit.rule['message']}"
    answer.command = verdict.command
    return answer


def _objection(permission: str, hit: Hit, ref: str, note: str = "") -> Answer:
    subject = " ".join(clean(hit.subject[:1000].replace("\0", "...")).split())
    if len(subject) > _MAX_SHOWN:
        subject = subject[:_MAX_SHOWN] + "..."
    reasons = [hit.rule["message"], subject and f"It matched: {subject}", hit.note, note]
    return objection(permission, hit.rule["id"], reasons, hit.origin["contact"], ref)


def objection(permission: str, name: str, reasons: list[str], contact: str, ref: str) -> Answer:
    denied = permission == "deny"
    corrected = any(reason.startswith("Run this instead") for reason in reasons)
    lines = [
        f"Blocked by policy {name}." if denied else f"Policy {name} asks for your approval.",
        *reasons,
        _STAY_WITHIN if denied and not corrected else "",
        contact and f"Contact: {contact}",
        f"Reference: {ref}" + f" (for an exemption: policyhub-agent request {ref})" * denied,
    ]
    return Answer(permission, "\n".join(filter(None, (line.strip() for line in lines))))


def failure(fault: str, contact: str, ref: str) -> Answer:
    lines = [
        f"Blocked by policyhub, which could not check this action: {fault}.",
        "Try again, in smaller or simpler steps.",
        contact and f"Contact: {contact}",
        f"Reference: {ref}",
    ]
    return Answer("deny", "\n".join(filter(None, lines)))
