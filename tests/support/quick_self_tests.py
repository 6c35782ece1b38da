"""Self-tests whose launcher is forked once the gate is imported, which is most of their cost.

Every sync tests each agent's command. Each is still the installed launcher's script in a process
of its own, with the device's policy. A command or a launcher that is out of the ordinary starts as
usual, and so do all those of a `Laptop`.
"""

import atexit
import marshal
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

from agentclient.install import selftest
from agentclient.install.users import helper_start

_HEAD = f"#!{sys.executable} -IS\nimport sys\n".encode()
_one_at_a_time = threading.Lock()


@contextmanager
def quick_self_tests(machine):
    """Within this, the self-tests of that machine's launcher are forked."""

    class Subprocess:
        TimeoutExpired = subprocess.TimeoutExpired

        @staticmethod
        def run(argv, **options):
            words = _words(argv)
            if options["user"] is None and _is_plain(words, machine.launcher):
                done = _fork(words, options["input"])
                if done.returncode == 0:
                    return done
            return subprocess.run(argv, **options)

    with mock.patch.object(selftest, "subprocess", Subprocess):
        yield


def _words(argv):
    """What is run, if a shell would have no more to do than to start it."""
    if argv[:2] != ["/bin/sh", "-c"]:
        return argv
    plain = re.fullmatch(r"'([^']+)' (\w+) (gate)(?:; exit 0)?", argv[2])
    return [*plain.groups()] if plain else []


def _is_plain(words, launcher):
    is_started = words[:1] == [launcher] and os.access(launcher, os.X_OK)
    return is_started and Path(launcher).read_bytes().startswith(_HEAD)


def _fork(argv, payload):
    with _one_at_a_time:
        marshal.dump((argv, dict(os.environ), payload), _parent().stdin)
        _parent().stdin.flush()
        return subprocess.CompletedProcess(argv, *marshal.load(_parent().stdout))


@cache
def _parent():
    """Starts the process that forks the launchers. It ends when this one does."""
    parent = subprocess.Popen(
        helper_start.python_command("tests.support.launcher_parent"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd="/",
        env={},
    )
    atexit.register(parent.wait)
    atexit.register(parent.kill)
    return parent
