"""What the agent is told: facts that it cannot see, and never what to do."""

from __future__ import annotations

import time

from agentclient.engine.context import clean
from agentclient.ledger.redaction import redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.supervision.journal import Note

MAX_CHARACTERS = 400
PREFIX = "policyhub: "


def for_loop(description: str, steps: list[Note]) -> str:
    edits = [step for step in steps if step["kind"] == "edit"]
    runs = [step for step in steps if step["kind"] == "run" and not step.get("looks")]
    failing = [step for step in steps if "failure" in step][-1:]
    # A pass of the command that now fails says more than that of any other.
    passing = [step for step in runs if "failure" not in step]
    passing = [m for m in passing if m.get("tests") or m["key"] in [f["key"] for f in failing]]
    facts = [
        description,
        f"Last edited: {_cut(edits[-1]['files'][0], 60, end=True)}." if edits else "",
        *(f'Error: "{_cut(step["error"], 90)}".' for step in failing if step["error"]),
        *(f"Last failing run: {_run(step)}." for step in failing),
        f"Last passing run: {_run(passing[-1]) if passing else 'none'}.",
    ]
    return _bounded(facts)


def for_drift(strayed: list[str], named: list[str]) -> str:
    def some(names: list[str]) -> str:
        more = f" and {len(names) - 3} more" * (len(names) > 3)
        return ", ".join(_cut(name, 45, end=True) for name in names[:3]) + more

    return _bounded([f"The request named {some(named)}.", f"Also changed: {some(strayed)}."])


def _run(step: Note) -> str:
    return f"`{_cut(step['what'], 30)}` at {time.strftime('%H:%M', time.localtime(step['time']))}"


def _cut(text: str, most: int, *, end: bool = False) -> str:
    text = " ".join(clean(redact(text)).split())
    if len(text) <= most:
        return text
    return "..." + text[3 - most :] if end else text[: most - 3] + "..."


def _bounded(facts: list[str]) -> str:
    return (PREFIX + " ".join(filter(None, facts)))[:MAX_CHARACTERS]
