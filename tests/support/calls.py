"""Spool records as the gate writes them, and the events that they become."""

import json

from agentclient.ledger import chain, spool


def spool_call(machine, subject="git push --force", *, rule="base/no-force", **fields):
    match = {"rule": rule, "verdict": "deny", "enforced": True, "severity": "high", "release": "ab"}
    record = {
        "kind": "call",
        "agent": "cursor",
        "point": "preToolUse",
        "ms": 12.5,
        "action": subject,
        "type": "shell",
        "subject": subject,
        "verdict": "deny" if rule else "allow",
        "reference": "R-1" if rule else "",
        "matches": [match] if rule else [],
    }
    assert spool.append(machine, record | fields)


def chained(machine, kind=None):
    with chain.reading(machine) as ledger:
        events = [json.loads(link.body) for link in ledger.links()]
    return [event for event in events if kind in (None, event["kind"])]
