"""A process that has imported the gate, and forks to run a launcher's script for each request.

A request on stdin is the launcher's arguments, its environment and its payload. The reply on
stdout is its exit code and what it printed.
"""

import gc
import marshal
import os
import sys

import agentclient.agents.selftest
import agentclient.engine.guard
import agentclient.engine.kinds.shell
import agentclient.gate.gate
import agentclient.relay
import agentclient.shell.analysis
import agentclient.shell.bash.shell
import agentclient.shell.effects  # noqa: F401
from agentclient.agents import registry


def main():
    """Serves until stdin is closed."""
    for agent in registry.NAMES:
        registry.load(agent)
    gc.freeze()
    while sys.stdin.buffer.peek(1):
        argv, environment, payload = marshal.load(sys.stdin.buffer)
        (given, give), (printed, print_to) = os.pipe(), os.pipe()
        os.write(give, payload)  # A self-test's payload is far smaller than a pipe.
        os.close(give)
        if not (child := os.fork()):
            try:
                os.dup2(given, 0)
                os.dup2(print_to, 1)
                _become_launcher(argv, environment)
            finally:
                os._exit(1)
        os.close(given)
        os.close(print_to)
        with open(printed, "rb") as stream:
            output = stream.read()
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        marshal.dump((status, output), sys.stdout.buffer)
        sys.stdout.buffer.flush()


def _become_launcher(argv, environment):
    os.environ.update(environment)
    sys.argv = argv
    with open(argv[0], "rb") as script:
        exec(script.read(), {"__name__": "__main__"})
