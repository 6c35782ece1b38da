"""A scratch Linux machine: a private mount namespace in which every system folder is an overlay."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.processes import run, stop
from tests.support.programs import need

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
DEVELOPER = 1500
_SET_UP = f"""
mount -t tmpfs -o mode=755 scratch /mnt
for folder in /etc /opt /root /usr /var; do
  mkdir -p /mnt/upper$folder /mnt/work$folder
  mount -t overlay -o lowerdir=$folder,upperdir=/mnt/upper$folder,workdir=/mnt/work$folder x $folder
done
mount -t tmpfs -o mode=755 scratch /home
mount -t tmpfs -o mode=755 scratch /run
awk -F: '$3 < 500 || $3 == 65534' /etc/passwd >/mnt/passwd
echo dev:x:{DEVELOPER}:{DEVELOPER}::/home/dev:/bin/bash >>/mnt/passwd
cp /mnt/passwd /etc/passwd
install -d -o {DEVELOPER} -g {DEVELOPER} /home/dev
echo ready
exec cat
"""


class Host:
    def __enter__(self):
        if (
            os.geteuid()
            or run([need("unshare", "util-linux"), "-m", "true"], check=False).returncode
        ):
            pytest.skip("needs a private mount namespace with several users: run the tests as root")
        self._holder = subprocess.Popen(
            ["unshare", "--mount", "--propagation=private", "sh", "-euc", _SET_UP],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PATH": PATH},
        )
        assert self._holder.stdout.readline() == b"ready\n"
        assert os.readlink(f"/proc/{self._holder.pid}/ns/mnt") != os.readlink("/proc/self/ns/mnt")
        return self

    def __exit__(self, *_):
        stop(self._holder)

    def path(self, name):
        return Path(f"/proc/{self._holder.pid}/root{name}")

    def write(self, name, text):
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        self.path(name).write_text(text)

    def argv(self, command, user=0):
        enter = ["nsenter", f"--target={self._holder.pid}", "--mount"]
        become = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"] if user else []
        return [*enter, *become, "sh", "-c", command]

    def sh(self, command, *, user=0, **options):
        """With no terminal and no HOME, as under an MDM."""
        return run(self.argv(command, user), env={"PATH": PATH}, **options)

    def gate(self):
        hooks = json.loads(self.path("/etc/cursor/hooks.json").read_text())["hooks"]
        return next(e["command"] for e in hooks["beforeShellExecution"] if "policyhub" in e)

    def verdict(self, command, hook=None):
        """What the hook tells an unprivileged user's Cursor. The command is never executed."""
        payload = {
            "hook_event_name": "beforeShellExecution",
            "command": command,
            "cwd": "/home/dev",
        }
        done = self.sh(hook or self.gate(), user=DEVELOPER, input=json.dumps(payload))
        return json.loads(done.stdout)["permission"]

    def status(self):
        return json.loads(self.sh("policyhub-agent status --json", user=DEVELOPER).stdout)

    def install(self, deb, prefix="", **options):
        return self.sh(f"{prefix} dpkg --install {shlex.quote(str(deb))}", **options)
