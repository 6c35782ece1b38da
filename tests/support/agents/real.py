"""The real agents, each in a private mount and network namespace.

The agent sees the laptop's /etc over the machine's, a scratch home, and no environment but what
points it at the scripted model.
"""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.agents.opencode import OpenCode
from tests.support.programs import CHECKOUT, need

PORT = 8099  # on the namespace's own loopback
URL = f"http://127.0.0.1:{PORT}"
UNSHARE = ["unshare", "--map-root-user", "--mount", "--net", "--pid", "--fork", "--mount-proc"]


def _program(name):
    return need(
        name, "the agents named in tests/support/agents/package.json (see .ci/install-tools)"
    )


class Claude:
    name = "claude"

    def __init__(self, *, first_party=False):
        """Server-managed settings apply only where it believes that it talks to Anthropic."""
        self.first_party = first_party

    def prepare(self, home, prompt, *, allowed=True):
        tools = ["--allowedTools", "Bash,Read,Write,Edit,Agent,mcp__docs"] if allowed else []
        return [_program("claude"), "-p", prompt, "--permission-mode", "default", *tools], {
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            **({"_CLAUDE_CODE_ASSUME_FIRST_PARTY_BASE_URL": "1"} if self.first_party else {}),
        }

    def shell(self, command):
        return {"name": "Bash", "input": {"command": command}}

    def write(self, path, content):
        return {"name": "Write", "input": {"file_path": str(path), "content": content}}

    def read(self, path):
        return {"name": "Read", "input": {"file_path": str(path)}}


class Codex:
    name = "codex"

    def prepare(self, home, prompt, *, allowed=True):
        provider = f'{{name="scripted", base_url="{URL}/v1", wire_api="responses"}}'
        return [
            *(_program("codex"), "exec", "--skip-git-repo-check"),
            *("-s", "danger-full-access" if allowed else "read-only"),
            *("-c", f"model_providers.scripted={provider}", "-c", "model_provider=scripted"),
            *("-m", "gpt-5.5", prompt),
        ], {}

    def shell(self, command):
        return {"name": "exec_command", "input": {"cmd": command, "login": False}}

    def write(self, path, content):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+{content}\n*** End Patch\n"
        return {"name": "apply_patch", "input": patch}

    def read(self, path):
        return self.shell(f"cat {path}")


class Gemini:
    name = "gemini"

    def __init__(self, *, interactive=False):
        """Only an interactive Gemini starts in a folder that is not trusted."""
        self.interactive = interactive

    def prepare(self, home, prompt, *, allowed=True):
        """As someone who has signed in and, unless the test says otherwise, trusts their home."""
        file = home / ".gemini" / "settings.json"
        file.parent.mkdir(exist_ok=True)
        settings = json.loads(file.read_text()) if file.exists() else {}
        quiet = {"privacy": {"usageStatisticsEnabled": False}}
        settings.setdefault("security", {})["auth"] = {"selectedType": "gemini-api-key"}
        file.write_text(json.dumps(settings | quiet))
        if not (trust := file.with_name("trustedFolders.json")).exists():
            trust.write_text(json.dumps({str(home): "TRUST_FOLDER"}))
        options = [*(["--yolo"] if allowed else []), "-i" if self.interactive else "-p", prompt]
        # Node's optimizing compilers would take two fifths of so short a session's time.
        node = [need("node", "Node.js 20"), "--no-opt", "--liftoff-only"]
        return [*node, _program("gemini"), "-m", "gemini-2.5-flash", *options], {
            "GOOGLE_GEMINI_BASE_URL": URL,
            "GEMINI_API_KEY": "dummy",
            "GEMINI_CLI_NO_RELAUNCH": "1",
        }

    def shell(self, command):
        return {"name": "run_shell_command", "input": {"command": command}}

    def write(self, path, content):
        return {"name": "write_file", "input": {"file_path": str(path), "content": content}}

    def read(self, path):
        return {"name": "read_file", "input": {"file_path": str(path)}}


class Copilot:
    name = "copilot"
    # Each of these would let it run a command unasked. With `allowed=False`, pass one yourself.
    bypasses = (["--yolo"], ["--allow-all"], ["--allow-all-tools"])

    def __init__(self, *, gpt=False, interactive=False, env=None):
        """A GPT model gets `apply_patch` in place of `create` and `edit`."""
        self.gpt = gpt
        self.interactive = interactive
        self.env = env or {}

    def prepare(self, home, prompt, *, allowed=True):
        provider = {"TYPE": "anthropic", "BASE_URL": URL, "API_KEY": "dummy"}
        if self.gpt:
            provider |= {"TYPE": "openai", "BASE_URL": f"{URL}/v1", "WIRE_API": "responses"}
        options = [*["--allow-all-tools"] * allowed, "-i" if self.interactive else "-p", prompt]
        return [_program("copilot"), *options], {
            "COPILOT_OFFLINE": "true",
            "COPILOT_MODEL": "gpt-5.5" if self.gpt else "claude-sonnet-4.5",
            # It would otherwise unpack 235 MB of itself into each scratch home.
            "COPILOT_PKG_CACHE_HOME": str(CHECKOUT / "build" / "copilot"),
            **{f"COPILOT_PROVIDER_{name}": value for name, value in provider.items()},
            **self.env,
        }

    def shell(self, command):
        return {"name": "bash", "input": {"command": command, "description": "Run it"}}

    def write(self, path, content):
        if self.gpt:
            return Codex().write(path, content)
        return {"name": "create", "input": {"path": str(path), "file_text": content}}

    def read(self, path):
        return {"name": "view", "input": {"path": str(path)}}


# The first three start quickly. The other two have modules of their own, with fewer sessions.
AGENTS = [Claude(), Codex(), Gemini()]
ALL_AGENTS = [*AGENTS, Copilot(), OpenCode()]


@dataclass
class Session:
    status: int
    output: str
    requests: list

    @property
    def sent(self):
        """Everything that the model was shown."""
        return json.dumps(self.requests)


def converse(agent, *, etc, home, workspace, script, prompt="go", allowed=True, arguments=()):
    """Run the agent to its end, with the model making the calls in `script`."""
    need("ip", "iproute2")
    need("unshare", "util-linux")
    if subprocess.run([*UNSHARE, "true"], capture_output=True).returncode:
        pytest.skip("needs user, mount and network namespaces: allow them, or run as root")
    argv, env = agent.prepare(home, prompt, allowed=allowed)
    path = f"{Path(need('node', 'Node.js 20')).parent}:/usr/bin:/bin"
    job = {
        "namespaces": {kind: os.readlink(f"/proc/self/ns/{kind}") for kind in ("mnt", "net")},
        "etc": str(etc),
        "port": PORT,
        "script": script,
        "argv": [*argv, *arguments],
        "interactive": getattr(agent, "interactive", False),
        "cwd": str(workspace),
        "env": env | {"HOME": str(home), "PATH": path},
    }
    done = subprocess.run(
        [*UNSHARE, sys.executable, "-m", "tests.support.agents.inside"],
        input=json.dumps(job),
        cwd=CHECKOUT,
        env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return Session(**json.loads(done.stdout))
