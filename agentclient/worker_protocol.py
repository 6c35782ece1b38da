"""What a launcher and a warm worker say to each other. deploy/packages/launcher.c speaks it too.

A message is its length in four bytes, and a tuple of byte strings as version 2 of `marshal` writes
it. A worker of any release can read that, and so find out that it is outdated.

    launcher  the build, the agent, the payload, its start in monotonic nanoseconds, and $HOME
    worker    any number of empty messages, each of which says that it is still judging
    worker    the answer, the milliseconds to linger, and each folder that it could not see
    launcher  `!`, if it has printed that answer
    worker    hangs up once it has recorded the call, or at any point to decline it

Every hook pays for this module's imports, so it has none that the interpreter does not hold.
"""

import marshal
import sys
import time

from agentclient import __version__

if sys.platform == "win32":
    from nt import stat
else:
    from posix import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket

# A worker answers only for the files that it was started from. Once pip has replaced them, even by
# the same version, it would load the rest of the gate from another release.
BUILD = f"{__version__} {stat(__file__).st_mtime_ns}".encode()
DEADLINE = 5.0  # for a call's verdict, from the launcher's start
# Longer than a cold worker takes to start, and short enough that a hung one is a small nuisance.
MAX_SILENCE = 0.3
# A larger payload would swell the worker for good, and hold up the hooks behind it.
MAX_PAYLOAD = 512 * 1024
STILL_JUDGING = bytes(4)
PRINTED = b"!"
_CHUNK = 64 * 1024


def encode(*fields: bytes) -> bytes:
    data = marshal.dumps(fields, 2)
    return len(data).to_bytes(4) + data


def receive(connection: "socket", deadline: float) -> "tuple[bytes, ...]":
    """The next message that is not empty. The connection's own timeout limits each wait."""
    data = b""
    while len(data) < 4 + int.from_bytes(data[:4]):
        chunk = connection.recv(_CHUNK)
        if not chunk or time.monotonic() > deadline or len(data) > 4 * MAX_PAYLOAD:
            raise EOFError
        data += chunk
        while data.startswith(STILL_JUDGING):
            data = data[4:]
    return tuple(marshal.loads(data[4:]))
