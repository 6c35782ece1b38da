"""The real OpenCode, for `real.converse`."""

import json
import sys
from pathlib import Path

from tests.support.programs import need

URL = "http://127.0.0.1:8099"  # the scripted model


def _program():
    """The binary in its platform's package, which runs whether or not npm ran install scripts."""
    found = Path(need("opencode", "the agents (see .ci/install-tools)")).resolve()
    return str(max(found.parents[2].glob("opencode-linux-*/bin/opencode"), default=found))


class OpenCode:
    name = "opencode"

    def __init__(self, *, gpt=False, interactive=False, env=None):
        """A GPT model gets `apply_patch` in place of `write` and `edit`."""
        self.gpt = gpt
        self.interactive = interactive
        self.env = env or {}

    def prepare(self, home, prompt, *, allowed=True):
        """It asks about nothing in a workspace unless told to, and `run` then refuses."""
        model = "gpt-5.5" if self.gpt else "scripted"
        provider = {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"},
            "models": {"scripted": {}, "gpt-5.5": {}},
        }
        settings = {"provider": {"scripted": provider}, "model": f"scripted/{model}"}
        settings["snapshot"] = False  # It would run git several times at each step.
        if not allowed:
            settings |= {"permission": "ask", "experimental": {"continue_loop_on_deny": True}}
        # With a title, it does not ask the model for one.
        words = ["--prompt", prompt] if self.interactive else ["run", prompt, "--title", "Test"]
        return [_program(), *words], {
            "OPENCODE_CONFIG_CONTENT": json.dumps(settings),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "npm_config_offline": "true",
            **self.env,
        }

    def shell(self, command):
        return {"name": "bash", "input": {"command": command, "description": "Run it"}}

    def write(self, path, content):
        if self.gpt:
            patch = f"*** Begin Patch\n*** Add File: {path}\n+{content}\n*** End Patch\n"
            return {"name": "apply_patch", "input": {"patchText": patch}}
        return {"name": "write", "input": {"filePath": str(path), "content": content}}

    def read(self, path):
        return {"name": "read", "input": {"filePath": str(path)}}


class OpenCodeServer(OpenCode):
    """Takes a list of prompts, each the body of a request. See `opencode_user.py`."""

    def prepare(self, home, prompt, *, allowed=True):
        (program, *_), env = super().prepare(home, "", allowed=allowed)
        user = str(Path(__file__).with_name("opencode_user.py"))
        return [sys.executable, "-I", user, program, json.dumps(prompt)], env
