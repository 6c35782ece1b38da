"""One bash session of an ordinary user whose home is a scratch folder.

It runs in a private mount namespace with a read-only /etc, in which the account database names
that home. So even a program that ignores $HOME cannot find the real one.
"""

import os
import secrets
import shlex
import signal
import subprocess

import pytest

from tests.support.programs import need

_UID = 1500
_PRIVATE = ["unshare", "--map-root-user", "--mount", "--uts"]


def scratch_etc(folder, home):
    """A folder to lay over /etc. Root has the same home, since real agents run as a mapped root."""
    folder.mkdir()
    (folder / "passwd").write_text(
        f"root:x:0:0::{home}:/bin/bash\ndev:x:{_UID}:{_UID}::{home}:/bin/bash\n"
    )
    return folder


class Terminal:
    def __init__(self, etc, cwd, env):
        need("unshare", "util-linux")
        if subprocess.run([*_PRIVATE, "true"], capture_output=True).returncode:
            pytest.skip("needs user and mount namespaces: allow them, or run as root")
        layers = shlex.quote(f"lowerdir={etc}:/etc")
        start = (
            f"hostname my-laptop && mount -t overlay overlay -o {layers} /etc && "
            f"exec unshare --map-user={_UID} --map-group={_UID} bash --norc -o pipefail"
        )
        self._shell = subprocess.Popen(
            [*_PRIVATE, "sh", "-c", start],
            cwd=cwd,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.killpg(self._shell.pid, signal.SIGINT)
        self._shell.communicate()

    def type(self, command, *, until=None):
        """What the command prints, once it has succeeded or has printed `until`."""
        marker, output = secrets.token_hex(8), ""
        print(f"{{ {command}\n}} </dev/null; echo {marker}$?", file=self._shell.stdin, flush=True)
        for line in self._shell.stdout:
            text, ended, status = line.partition(marker)
            output += text
            if ended or (until and until in line):
                assert not ended or (int(status) == 0 and not until), f"$ {command}\n{output}"
                return output
        raise AssertionError(f"The shell ended at: {command}\n{output}")
