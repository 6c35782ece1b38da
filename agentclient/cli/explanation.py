"""What `explain` prints. The JSON is public, and the text is made from it."""

import json
from collections.abc import Iterator
from typing import Any

from agentclient.engine.verdict import Hit
from agentclient.simulation import Simulation


def of_simulation(simulation: Simulation) -> dict[str, Any]:
    settled = simulation.strictest
    result = {
        "agent": settled.call.agent,
        "verdict": settled.outcome,
        "rule": settled.decisive.rule["id"] if settled.decisive else None,
        "command": simulation.command,
        "rules": [_rule(hit) for hit in simulation.hits],
        "advice": simulation.advice,
        "notes": simulation.remarks,
        "answer": settled.output(),
    }
    return result | ({"error": simulation.fault} if simulation.fault else {})


def _rule(hit: Hit) -> dict[str, Any]:
    origin = hit.origin
    return {
        "rule": hit.rule["id"],
        "action": hit.action,
        "set": origin["name"],
        "layer": origin["layer"],
        "release": origin["number"],
        "enforced": hit.enforced and not hit.exemption,
        "exempt": bool(hit.exemption),
        "matched": hit.subject.replace("\0", "..."),
        "message": " ".join(filter(None, (hit.rule["message"], hit.note))),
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
    for name in ("matched", "message", "contact"):
        if rule[name]:
            yield f"  {name.capitalize():<9}{rule[name]}"
