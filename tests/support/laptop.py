"""A real client under a scratch root, with one developer and Cursor's stand-in."""

import json
from pathlib import Path

from agentclient.machine import HOST_OS, Machine
from tests.support.cursor import Cursor
from tests.support.processes import BIN, environment, run

SYSTEM_FILES = {
    "linux": "/etc/cursor/hooks.json",
    "macos": "/Library/Application Support/Cursor/hooks.json",
    "windows": r"C:\ProgramData\Cursor\hooks.json",
}


class Laptop:
    def __init__(self, root, os_name=HOST_OS):
        self.root = Path(root)
        self.machine = Machine(os_name, str(root))
        self.home = self.root / ("home" if os_name == "linux" else "Users") / "dev"
        self.home.mkdir(parents=True, exist_ok=True)
        self.system_file = Path(self.machine.local(SYSTEM_FILES[os_name]))
        self.user_file = self.home / ".cursor" / "hooks.json"
        self.argv = [BIN / "policyhub-agent", "--root", self.root, "--os", os_name]

    def agent(self, *args, check=True, **options):
        options.setdefault("env", environment(HOME=self.home))
        return run([*self.argv, *args], check=check, **options)

    def enroll(self, config, *args, check=True):
        file = self.root / "enrollment.json"
        file.write_text(json.dumps(config))
        return self.agent("enroll", "--config", file, *args, check=check)

    def sync(self, *, check=True):
        return self.agent("sync", check=check)

    def status(self):
        return json.loads(self.agent("status", "--json", check=False).stdout)

    def repository(self, name="shop", remote="git@git.example.com:acme/shop.git"):
        """An empty repository on `main` in the developer's home."""
        folder = self.home / name
        for part in ("objects", "refs/heads", "info"):
            (folder / ".git" / part).mkdir(parents=True)
        (folder / ".git" / "HEAD").write_text("ref: refs/heads/main\n")
        (folder / ".git" / "config").write_text(
            f'[core]\n\trepositoryformatversion = 0\n[remote "origin"]\n\turl = {remote}\n'
        )
        return folder

    def cursor(self, *workspaces):
        """Cursor, started now with these folders open."""
        return Cursor(self.system_file, self.home, workspaces)
