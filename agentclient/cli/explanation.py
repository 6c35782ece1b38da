"""What `explain` prints. The JSON is public, and the text is made from it."""

import json
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from agentclient.engine import built_in, narrowed, scope
from agentclient.engine.compiled import Compiled
from agentclient.engine.disk import DiskPlace
from agentclient.engine.place import Place
from agentclient.engine.scripts import report
from agentclient.engine.verdict import Hit
from agentclient.ledger import history
from agentclient.ledger.entries import Entry, EntryMatch
from agentclient.ledger.redaction import redact
from agentclient.machine import Machine
from agentclient.simulation import Simulation
from agentclient.sync.status import iso

if TYPE_CHECKING:
    from agentclient.engine.compiled import Origin


def of_simulation(simulation: Simulation) -> dict[str, Any]:
    settled = simulation.strictest
    result = {
        "agent": settled.call.agent,
        "verdict": settled.outcome,
        "rule": settled.decisive.rule["id"] if settled.decisive else None,
        "command": simulation.command,
        "rules": [_rule(hit) for hit in simulation.hits],
        "advice": simulation.advice,
        "scripts": report.followed(it.verdict for it in simulation.judgements),
        "notes": [*simulation.remarks, *report.notes(it.place for it in simulation.judgements)],
        "answer": settled.output(),
    }
    return result | ({"error": simulation.fault} if simulation.fault else {})


def _rule(hit: Hit) -> dict[str, Any]:
    origin = hit.origin
    return {
        "rule": hit.rule["id"],
        "action": hit.action,
        "set": origin["name"],
        # The gate's own rules are in no release.
        "layer": origin["layer"] if origin["digest"] else None,
        "release": origin["number"] if origin["digest"] else None,
        "enforced": hit.enforced and not hit.exemption,
        "exempt": bool(hit.exemption),
        "exempt_for": hit.matchers,
        "matched": hit.subject.replace("\0", "..."),
        "in_script": redact(hit.in_script.replace("\0", "...")),
        "message": " ".join(filter(None, (hit.rule["message"], hit.note))),
        "contact": origin["contact"],
    }


def of_denial(machine: Machine, policy: Compiled, denial: Entry) -> dict[str, Any]:
    """Explain a denial from the log. It is not judged again, as the log keeps no contents."""
    place = DiskPlace(machine, "", roots=denial.workspaces)
    sources = _sources(policy)
    matches = {match.rule: match for match in denial.matches}
    matches |= {match.rule: match for match in denial.other_matches if match.rule not in matches}
    rules = [
        _logged_rule(match, sources.get(name), policy, place) for name, match in matches.items()
    ]
    outdated = [
        it["rule"] for it in rules if it["release"] is None and it["rule"] not in built_in.MESSAGES
    ]
    notes = [f"The release that held {name} is no longer in force here." for name in outdated]
    notes += [f"The exemption {one} lifted {rule}." for one, rule in denial.exemptions.items()]
    notes += [
        f"The exemption {one['id']} lifts {one['rule']} only for {narrowed.shown(one['matcher'])}."
        for number in policy.data["narrowed"]
        for one in policy.narrowed(number)
        if one["rule"] in matches and one["expires"] > time.time()
    ]
    if used := history.allowed_at(machine, denial.reference):
        notes.append(f"You allowed it, and it passed once at {iso(used)}.")
    if denial.allowable and not (used and used > denial.time):
        notes.append(f"Only asks stopped it. To answer: policyhub-agent allow {denial.reference}")
    if denial.omitted_matches:
        notes.append(f"The log had no room for {denial.omitted_matches:,} more that matched.")
    result = {
        "reference": denial.reference,
        "time": iso(denial.time),
        "type": denial.type,
        "subject": redact(denial.subject),
        "agent": denial.agent,
        "verdict": denial.verdict,
        "rule": next((match.rule for match in denial.matches if match.enforced), None),
        "command": None,
        "rules": rules,
        "advice": [],
        "scripts": [],
        "notes": notes,
    }
    return result | ({"error": denial.error} if denial.error and not rules else {})


def _sources(policy: Compiled) -> dict[str, tuple["Origin", str]]:
    """The release and the message of each rule and signed hook, by id."""
    rules = map(policy.rule, range(len(policy.data["rules"])))
    return {rule["id"]: (origin, rule["message"]) for origin, rule in rules} | {
        name: (policy.origins[rank], hook.get("message", ""))
        for name, (rank, _, hook) in policy.data["hooks"].items()
    }


def _logged_rule(
    match: EntryMatch, source: tuple["Origin", str] | None, policy: Compiled, place: Place
) -> dict[str, Any]:
    """Describe a rule that the log names, with what the policy in force says of it now."""
    rule: dict[str, Any] = {
        "rule": match.rule,
        "action": match.verdict,
        "set": match.rule.partition("/")[0],
        "layer": None,
        "release": None,
        "enforced": match.enforced,
        "exempt": False,
        "exempt_for": [],
        "matched": "",
        "in_script": "",
        "message": built_in.MESSAGES.get(match.rule, ""),
        "contact": "",
    }
    if source is None:
        return rule
    origin, message = source
    exempt = bool(scope.exemption(policy, match.rule, origin, place, "", time.time()))
    return rule | {
        "layer": origin["layer"],
        "release": origin["number"] if origin["digest"] == match.release else None,
        "enforced": match.enforced and not exempt,
        "exempt": exempt,
        "message": message,
        "contact": origin["contact"],
    }


def lines(result: dict[str, Any], *, with_answer: bool) -> Iterator[str]:
    yield f"Verdict: {result['verdict']}"
    yield f"Agent:   {result['agent']}"
    if "time" in result:
        yield f"Logged:  {result['time']}"
        yield f"Action:  {result['type']} {result['subject']}".rstrip()
    if result["command"] and result["verdict"] != "deny":
        yield f"Runs as: {result['command']}"
    yield from (f"Follows: {script}" for script in result["scripts"])
    if result["paused"]:
        yield "The client is paused, so no verdict is applied for now."
    if "error" in result:
        yield f"The gate could not judge it, so `on_error` decided: {result['error']}."
    elif not result["rules"]:
        yield "No rule matches."
    yield from result["notes"]
    for rule in result["rules"]:
        yield from ("", *_rule_lines(rule))
    for text in result["advice"]:
        yield from ("", "The model is told:", *(f"  {line}" for line in text.split("\n")))
    if with_answer:
        yield from ("", f"The agent is told: {json.dumps(result['answer'])}")


def _rule_lines(rule: dict[str, Any]) -> Iterator[str]:
    lifted = "lifted by an exemption" if rule["exempt"] else "in monitor mode"
    yield f"{rule['rule']}: {rule['action']}" + ("" if rule["enforced"] else f", {lifted}")
    if rule["release"] is not None:
        yield f"  Set      {rule['set']}, {rule['layer']} layer, release {rule['release']}"
    labels = {
        "matched": "Matched",
        "in_script": "In it",
        "message": "Message",
        "contact": "Contact",
    }
    yield from (f"  {label:<9}{rule[name]}" for name, label in labels.items() if rule[name])
    yield from (f"  Only for {narrowed.shown(matcher)}" for matcher in rule["exempt_for"])
