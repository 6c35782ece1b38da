"""Runs `sync` once for each number on stdin, and kills it after that many system calls.

Each is a real process, forked once the imports are done. The answer is a line: "killed", or the
number of calls that a whole sync took.
"""

import os
import signal
import sys

import tuf.ngclient  # noqa: F401

import agentclient.cli.commands.sync
import agentclient.engine.compiler  # noqa: F401
from agentclient.cli.main import agent
from tests.support import quick_helpers

# Those that change a file or the server's state.
CALLS = {"open", "write", "flush", "fsync", "replace", "unlink", "mkdir", "execute", "sendall"}


def sync(fatal, answers):
    made = 0

    def count(_frame, event, function):
        nonlocal made
        if event == "c_return" and function.__name__ in CALLS:
            owner = type(function.__self__).__name__
            made += owner not in ("str", "bytes")
            if made == fatal:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(count)
    try:
        with quick_helpers.quick_helpers():
            agent([*sys.argv[1:], "sync"], standalone_mode=False)
    finally:
        os.write(answers, b"%d\n" % made)
        os._exit(0)


if __name__ == "__main__":
    answers = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    quick_helpers.parent_address()
    for line in sys.stdin:
        if not (child := os.fork()):
            sync(int(line), answers)
        if os.WIFSIGNALED(os.waitpid(child, 0)[1]):
            os.write(answers, b"killed\n")
