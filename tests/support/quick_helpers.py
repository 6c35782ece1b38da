"""Per-user helpers that are forked once their imports are done, which are most of their cost.

Each is still the real helper in a process of its own. One that takes on another user's rights
starts as usual, since what it has imported by then matters. So do all those of a `Laptop`.
"""

import atexit
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache

from agentclient.install.users import helper_start

# It hands over its streams, and lasts as long as the helper.
_CALLER = """
import _socket, posix, sys
parent = _socket.socket(_socket.AF_UNIX)
parent.connect(sys.argv[1])
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in (0, 1))
message = f"{posix.umask(0)} {sys.argv[2]}".encode(errors="surrogateescape")
parent.sendmsg([message], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
parent.recv(1)
posix._exit(0)
"""
_usual_command = helper_start.helper_command


@contextmanager
def quick_helpers():
    """Within this, helpers are forked, unless a test has given them a command of its own."""
    if helper_start.helper_command is not _usual_command:
        yield
        return
    helper_start.helper_command = _command
    try:
        yield
    finally:
        helper_start.helper_command = _usual_command


def _command(folder, *identity):
    if identity:
        return _usual_command(folder, *identity)
    return [sys.executable, "-I", "-S", "-c", _CALLER, parent_address(), folder]


@cache
def parent_address():
    """Starts the process that forks the helpers. It ends when this one does."""
    folder = tempfile.mkdtemp(prefix="policyhub-helpers-")
    address = os.path.join(folder, "socket")
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        parent = subprocess.Popen(
            helper_start.python_command("tests.support.helper_parent", str(listener.fileno())),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            cwd="/",
            env={},
            start_new_session=True,
        )
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    atexit.register(parent.wait)
    atexit.register(parent.kill)
    return address
