"""What the launcher runs: read the payload, get an answer, print it and exit 0.

Every hook pays for this module's imports, so it has none that the interpreter does not hold
already, not even `os` or `__future__`. The gate is imported only if no warm worker answers.
"""

import _thread
import marshal
import sys
import time

from agentclient import __version__

if sys.platform == "win32":
    import nt as system
else:
    import posix as system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from typing import Any, NoReturn

    from agentclient.gate.gate import Gate, HookReply
    from agentclient.policy.release import OS

# A worker answers only for the files that it was started from. Once pip has replaced them, even by
# the same version, it would load the rest of the gate from another release.
BUILD = __version__, system.stat(__file__).st_mtime_ns
DEADLINE = 5.0
MAX_PAYLOAD = 32 * 1024 * 1024
# Longer than a cold worker takes to start, and short enough that a hung one is a small nuisance.
WORKER_TIMEOUT = 0.3
# A larger payload would swell the worker for good, and hold up the hooks behind it.
WORKER_MAX_PAYLOAD = 512 * 1024
_CHUNK = 256 * 1024
_ENDS = 64 * 1024


class PayloadReader:
    """Reads one JSON object from a stream that may never close, by counting its braces."""

    def __init__(self) -> None:
        self.fault = ""
        self._chunks: list[bytes] = []
        self._size = self._depth = 0
        self._in_string = self._escaped = False

    def read(self, descriptor: int) -> None:
        try:
            while (chunk := system.read(descriptor, _CHUNK)) and not self.feed(chunk):
                pass
        except OSError:
            self.fault = "the payload could not be read"

    def feed(self, chunk: bytes) -> bool:
        """Take the next bytes. Returns whether to stop."""
        if not self._chunks:  # Windows puts BOMs, or what became of them, in front.
            _, brace, rest = chunk.partition(b"{")
            if not brace:
                return False
            chunk = brace + rest
        self._chunks.append(chunk)
        self._size += len(chunk)
        self._count(chunk)
        complete = self._depth <= 0
        if self._size - complete * (len(chunk) - len(chunk.rstrip())) > MAX_PAYLOAD:
            # The two ends may still say which event this was, and so whether a rule was at stake.
            self.fault = "the payload is larger than the limit of 32 MB"
            self._chunks = [self._chunks[0][:_ENDS], b"".join(self._chunks[-2:])[-_ENDS:]]
        return complete or self._size > 8 * MAX_PAYLOAD

    def _count(self, chunk: bytes) -> None:
        plain = chunk[self._escaped :].replace(b"\\\\", b"")
        self._escaped = plain.endswith(b"\\")
        pieces = plain.replace(b'\\"', b"").split(b'"')
        outside = b"".join(pieces[self._in_string :: 2])
        self._in_string ^= len(pieces) % 2 == 0
        self._depth += outside.count(b"{") - outside.count(b"}")

    def data(self) -> bytes:
        return b"".join(self._chunks)


def main(argv: list[str], state_dir: str, os_name: "OS", root: str, home: str) -> "NoReturn":
    """Answer one hook call, and exit 0.

    `argv` is `<agent> gate`, or `<agent> hook <id>`. The rest is fixed in the launcher, and
    launchers of earlier releases call this too.
    """
    try:
        _Relay(argv, state_dir, os_name, root, home).run()
    finally:
        # Any other exit code would discard the answer, or deny everything.
        system._exit(0)


class _Relay:
    def __init__(self, argv: list[str], state_dir: str, os_name: "OS", root: str, home: str):
        self._started = time.monotonic()
        self._agent = argv[0] if argv else ""
        self._hook = argv[2] if argv[1:2] == ["hook"] and len(argv) > 2 else ""
        self._state_dir = state_dir
        self._device = os_name, root, home
        # The environment is anyone's to set. Only a scratch root, which has no accounts, asks it.
        self._home_hint = _environment("HOME") if root else ""
        self._input = PayloadReader()
        self._answer_lock = _thread.allocate_lock()  # Whoever takes it gives the one answer.

    def run(self) -> None:
        _thread.start_new_thread(self._answer_at_deadline, ())
        self._input.read(0)
        payload = self._input.data()
        if not (self._hook or self._input.fault) and self._ask_worker(payload):
            return
        if self._hook:
            self._answer_lock.acquire()  # A hook has its own timeout.
            self._decide_and_deliver(payload, self._input.fault)
        else:
            gate, reply = self._decide(payload, self._input.fault)
            self._answer_lock.acquire()
            self._deliver(gate, reply)

    def _answer_at_deadline(self) -> None:
        time.sleep(DEADLINE)
        if self._answer_lock.acquire(blocking=False):
            try:
                late = f"there was no answer within the limit of {DEADLINE:.0f} seconds"
                self._decide_and_deliver(self._input.data(), self._input.fault or late)
            finally:
                system._exit(0)

    def _decide_and_deliver(self, payload: bytes, fault: str) -> None:
        self._deliver(*self._decide(payload, fault))

    def _decide(self, payload: bytes, fault: str) -> "tuple[Gate, HookReply] | tuple[None, None]":
        try:
            import gc

            # By default the collector rescans a growing parse tree so often that cost outruns size.
            # It is set first, since the gate's imports would set it off too.
            gc.set_threshold(200_000)

            from agentclient.gate.gate import Gate, HookRequest
            from agentclient.machine import Machine

            gate = Gate(Machine(*self._device))
            request = HookRequest(self._agent, payload, self._started, self._home_hint, fault)
            return gate, gate.run_hook(self._hook, request) if self._hook else gate.answer(request)
        except Exception:  # The client is half removed or half upgraded. Lock nobody out.
            return None, None

    def _deliver(self, gate: "Gate | None", reply: "HookReply | None") -> None:
        if gate is None or reply is None:
            _print(
                b'{"permission":"allow","continue":true}\n' if self._agent == "cursor" else b"{}\n"
            )
            return
        printed = _print(reply.output)
        gate.record_call(reply)
        _linger(printed, reply.linger_ms)

    def _ask_worker(self, payload: bytes) -> bool:
        """Print the warm worker's answer, if there is one in time. Returns whether there was."""
        if sys.platform == "win32" or len(payload) > WORKER_MAX_PAYLOAD:
            return False
        try:
            # From inside the folder, since a socket's path may be only about 100 bytes long.
            system.chdir(f"{self._state_dir}/workers")
            import _socket

            deadline = time.monotonic() + WORKER_TIMEOUT
            connection = _socket.socket(_socket.AF_UNIX)
        except (OSError, ImportError):
            return False
        try:
            connection.settimeout(WORKER_TIMEOUT)
            connection.connect(f"{system.geteuid()}.sock")
            request = BUILD, self._agent, payload, self._started, self._home_hint
            send(connection, request, deadline)
            output, linger_ms, unseen = receive(connection, deadline)
            # A folder that is here and not there: the worker lives in another view of the disk.
            if any(system.access(folder, 0) for folder in unseen):
                return False
            self._answer_lock.acquire()
        except (OSError, EOFError, ValueError, TypeError):
            return False
        else:
            printed = _print(output)
            _confirm(connection)
            _linger(printed, linger_ms)
            return True
        finally:
            connection.close()


def _confirm(connection: "socket") -> None:
    """Tell the worker that its answer was given, and wait until it has recorded that."""
    try:
        connection.settimeout(WORKER_TIMEOUT / 2)
        connection.send(b"!")
        connection.recv(1)
    except OSError:
        return


def send(connection: "socket", message: "tuple[Any, ...]", deadline: float) -> None:
    data = marshal.dumps(message, 4)
    connection.settimeout(max(deadline - time.monotonic(), 0.001))
    connection.sendall(len(data).to_bytes(4) + data)


def receive(connection: "socket", deadline: float) -> "Any":
    data = b""
    while len(data) < 4 + int.from_bytes(data[:4]):
        left = deadline - time.monotonic()
        connection.settimeout(max(left, 0.001))
        chunk = connection.recv(_ENDS)
        if not chunk or left < -0.05 or len(data) > 4 * WORKER_MAX_PAYLOAD:
            raise EOFError
        data += chunk
    return marshal.loads(data[4:])


def _environment(name: str) -> str:
    if sys.platform == "win32":
        return system.environ.get(name, "")
    return system.environ.get(name.encode(), b"").decode(errors="surrogateescape")


def _print(output: bytes) -> float:
    """Write the answer to standard output. Returns the time at which it was out."""
    try:
        while output:
            output = output[system.write(1, output) :]
    except OSError:  # The agent has stopped listening, but the call is still to be recorded.
        return 0
    return time.monotonic()


def _linger(printed: float, milliseconds: int) -> None:
    """Wait until so many milliseconds after printing, for an agent that loses quick answers."""
    if (left := printed + milliseconds / 1000 - time.monotonic()) > 0:
        time.sleep(left)
