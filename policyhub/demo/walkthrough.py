"""The steps of `policyhub demo`, taken with the commands that an admin and an operator use."""

import json
import os
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import click

from agentclient.machine import HOST_OS
from policyhub.errors import Refused

ALLOWED = "terraform plan"
FORBIDDEN = "cd infra && terraform apply -auto-approve"
DRAFT = """\
schema: 1
name: no-terraform
layer: enterprise
contact: "#platform"
rules:
  - id: any-terraform
    shell: {program: terraform}
    message: Terraform runs in the pipeline only.
"""


def run(folder: Path, url: str) -> str:
    """Take the steps, and return the command that runs `policyhub-agent` on the demo's laptop."""
    from policyhub.accounts.audit import Actor
    from policyhub.authoring import templates
    from policyhub.policies import drafts

    root = folder / "laptop"
    home = root / ("home" if HOST_OS == "linux" else "Users") / "developer"
    home.mkdir(parents=True)
    server = [sys.executable, "-m", "policyhub"]
    client = [sys.executable, "-m", "agentclient.cli", "--root", str(root)]
    token = _output([*server, "token", "create", "--role", "admin", "--name", "demo"])
    os.environ.update(POLICYHUB_URL=url, POLICYHUB_TOKEN=token)

    heading("Publish the starter policy. The server checks it, tests it and signs it")
    (policy := folder / "starter.yaml").write_text(templates.load("starter").text, "utf-8")
    _show(_output([*server, "policy", "publish", str(policy)]))

    heading("Enroll a laptop. It verifies the policy and writes Cursor's hooks")
    settings = _output([*server, "enrollment", "create"])
    _show(_output([*client, "enroll", "--config", "-"], settings))
    written = json.loads(_output([*client, "status", "--json"]))["files"]
    _show("\n".join(f"Wrote {path}" for path in written))
    _show(_state(server))

    heading("Ask the installed hook about two commands, as Cursor does. Neither is run")
    hooks = json.loads(Path(written[0]).read_bytes())["hooks"]
    for line in (ALLOWED, FORBIDDEN):
        _show(f"$ {line}\n{_ask(hooks['beforeShellExecution'][0]['command'], line, home)}\n")

    heading("The laptop reports, and the calls count as proof")
    _output([*client, "sync"])
    _show(_state(server))

    heading("Back-test a stricter draft. The laptop answers from its own history, with counts")
    _show(_output([*server, "settings", "set", "questions", "hunts"]))
    (draft := folder / "draft.yaml").write_text(DRAFT, "utf-8")
    drafts.create(Actor.system("demo"), "no-terraform", DRAFT)
    asked = json.loads(_output([*server, "policy", "backtest", str(draft), "--json"]))
    _output([*client, "sync"])
    _show(_output([*server, "policy", "backtest", "--id", str(asked["id"])]))
    _show(f"\nIt stays with the draft: {url}/sets/no-terraform/edit/backtest/")
    return shlex.join([str(Path(sys.executable).with_name("policyhub-agent")), *client[-2:]])


def heading(text: str) -> None:
    click.secho(f"\n{text}.", bold=True)


def _show(text: str) -> None:
    click.echo(textwrap.indent(text, "  "))


def _ask(hook: str, line: str, workspace: Path) -> str:
    payload = {
        "hook_event_name": "beforeShellExecution",
        "command": line,
        "cwd": str(workspace),
        "workspace_roots": [str(workspace)],
    }
    shell = ["powershell", "-NoProfile", "-Command"] if HOST_OS == "windows" else ["/bin/sh", "-c"]
    answer = json.loads(_output([*shell, hook], json.dumps(payload)))
    return "\n".join(filter(None, (answer["permission"], answer.get("user_message"))))


def _state(server: list[str]) -> str:
    coverage = json.loads(_output([*server, "report", "coverage", "--format", "json"]))
    return f"The fleet view shows the laptop as: {coverage['devices'][0]['state']}"


def _output(argv: list[str], given: str = "") -> str:
    done = subprocess.run(argv, input=given, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise Refused(f"The demo stopped at `{shlex.join(argv)}`:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()
