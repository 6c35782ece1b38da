"""A process that has imported the per-user helper, and forks a real one for each connection.

A connection brings the helper's stdin and stdout, its umask and its folder.
"""

import contextlib
import gc
import os
import select
import signal
import socket
import threading

import msgspec

from agentclient.agents import registry
from agentclient.agents.settings import layout_of
from agentclient.install.users import helper, messages


def main(listener_fd):
    """Serves until stdin is closed."""
    listener = socket.socket(fileno=int(listener_fd))
    for agent in registry.NAMES:
        layout_of(agent)
    msgspec.json.Decoder(tuple[messages.HelperRequest, messages.HelperReply])
    gc.freeze()
    while 0 not in select.select([0, listener], [], [])[0]:
        with listener.accept()[0] as connection:
            if not os.fork():
                try:
                    listener.close()
                    _become_helper(connection)
                finally:
                    os._exit(1)
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    os._exit(0)


def _become_helper(connection):
    message, streams, *_ = socket.recv_fds(connection, 8192, 2)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    umask, folder = os.fsdecode(message).split(" ", 1)
    os.umask(int(umask))

    def end_with_the_caller():
        connection.recv(1)
        os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=end_with_the_caller, daemon=True).start()
    helper.main(folder)
