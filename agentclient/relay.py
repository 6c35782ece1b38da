"""What the launchers run: read the payload, get an answer, print it and exit 0.

Every hook pays for this module's imports, so it has none that the interpreter does not hold
already, not even `os` or `__future__`. The gate is imported only if no warm worker answers.
"""

import _thread
import sys
import time

from agentclient import worker_protocol as protocol

if sys.platform == "win32":
    import nt as system
else:
    import posix as system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from typing import NoReturn

    from agentclient.gate.gate import Gate, HookReply
    from agentclient.policy.release import OS

MAX_PAYLOAD = 32 * 1024 * 1024
_CHUNK = 256 * 1024
_ENDS = 64 * 1024
_UNREADABLE = "the payload could not be read"
_LATE = f"there was no answer within the limit of {protocol.DEADLINE:.0f} seconds"


class PayloadReader:
    """Reads one JSON object from a stream that may never close, by counting its braces."""

    def __init__(self) -> None:
        self.fault = ""
        self._chunks: list[bytes] = []
        self._size = self._depth = 0
        self._in_string = self._escaped = self._is_done = False

    def read(self, descriptor: int) -> None:
        while not self._is_done:
            try:
                chunk = system.read(descriptor, _CHUNK)
                self._is_done = not chunk or self.feed(chunk)
            except BlockingIOError:
                time.sleep(0.001)
            except OSError:
                self.fault, self._is_done = _UNREADABLE, True

    def read_carried(self, descriptor: int, size: int) -> None:
        """Take the first bytes from a pipe, into which another reader of the stream put them."""
        try:
            with open(descriptor, "rb") as pipe:
                carried = pipe.read(size)
        except (OSError, ValueError):
            carried = b""
        self._is_done = self.feed(carried)
        if len(carried) < size:
            self.fault, self._is_done = _UNREADABLE, True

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


def main(
    argv: list[str], state_dir: str, os_name: "OS", root: str, home: str, handover: str = ""
) -> "NoReturn":
    """Answer one hook call, and exit 0.

    `argv` is `<agent> gate`, or `<agent> hook <id>`. The next four are fixed in the launcher, and
    launchers of earlier releases call this too. The native launcher, which has tried the worker
    already, adds `handover`: its start, a pipe with what it has read, and the size of that.
    """
    try:
        relay = _Relay(argv, state_dir, os_name, root, home)
        if handover:
            relay.take_over(*map(int, handover.split()))
        relay.run()
    finally:
        # Any other exit code would discard the answer, or deny everything.
        system._exit(0)


class _Relay:
    def __init__(self, argv: list[str], state_dir: str, os_name: "OS", root: str, home: str):
        self._started_ns = time.monotonic_ns()
        self._agent = argv[0] if argv else ""
        self._hook = argv[2] if argv[1:2] == ["hook"] and len(argv) > 2 else ""
        self._state_dir = state_dir
        self._device = os_name, root, home
        # The environment is anyone's to set. Only a scratch root, which has no accounts, asks it.
        self._home_hint = _environment("HOME") if root else ""
        self._input = PayloadReader()
        self._tries_worker = not self._hook
        self._answer_lock = _thread.allocate_lock()  # Whoever takes it gives the one answer.

    def take_over(self, started_ns: int, carried: int, size: int) -> None:
        self._started_ns, self._tries_worker = started_ns, False
        if size:
            self._input.read_carried(carried, size)

    def run(self) -> None:
        try:  # noqa: SIM105, as contextlib is one more import
            _thread.start_new_thread(self._answer_at_deadline, ())
        except RuntimeError:  # The caller's limits allow no thread. A late answer beats none.
            pass
        self._input.read(0)
        payload, fault = self._input.data(), self._input.fault
        if self._tries_worker and not fault and self._ask_worker(payload):
            return
        if self._hook:
            self._answer_lock.acquire()  # A hook has its own timeout.
            self._decide_and_deliver(payload, fault)
        else:
            is_late = time.monotonic() >= self._deadline()
            gate, reply = self._decide(payload, fault or (_LATE if is_late else ""))
            self._answer_lock.acquire()
            self._deliver(gate, reply)

    def _deadline(self) -> float:
        return self._started_ns / 1e9 + protocol.DEADLINE

    def _answer_at_deadline(self) -> None:
        time.sleep(max(self._deadline() - time.monotonic(), 0))
        if self._answer_lock.acquire(blocking=False):
            try:
                self._decide_and_deliver(self._input.data(), self._input.fault or _LATE)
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

            from agentclient.quick_import import Importer

            sys.meta_path.insert(0, Importer())

            from agentclient.gate.gate import Gate, HookRequest
            from agentclient.machine import Machine

            gate = Gate(Machine(*self._device))
            started = self._started_ns / 1e9
            request = HookRequest(self._agent, payload, started, self._home_hint, fault)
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
        if sys.platform == "win32" or len(payload) > protocol.MAX_PAYLOAD:
            return False
        try:
            # From inside the folder, since a socket's path may be only about 100 bytes long.
            system.chdir(f"{self._state_dir}/workers")
            import _socket

            if sys.stdout is None:  # It is closed, and the socket would get its number.
                system.open("/dev/null", system.O_WRONLY)
            connection = _socket.socket(_socket.AF_UNIX)
        except (OSError, ImportError):
            return False
        try:
            connection.settimeout(protocol.MAX_SILENCE)
            connection.connect(f"{system.geteuid()}.sock")
            agent, started = self._agent.encode(), b"%d" % self._started_ns
            home = self._home_hint.encode(errors="surrogateescape")
            connection.sendall(protocol.encode(protocol.BUILD, agent, payload, started, home))
            output, linger, *unseen = protocol.receive(connection, self._deadline())
            linger_ms = int(linger)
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
        connection.settimeout(protocol.MAX_SILENCE / 2)
        connection.send(protocol.PRINTED)
        connection.recv(1)
    except OSError:
        return


def _environment(name: str) -> str:
    if sys.platform == "win32":
        return system.environ.get(name, "")
    return system.environ.get(name.encode(), b"").decode(errors="surrogateescape")


def _print(output: bytes) -> float:
    """Write the answer to standard output. Returns the time at which it was out."""
    while output:
        try:
            output = output[system.write(1, output) :]
        except BlockingIOError:
            time.sleep(0.001)
        except OSError:  # The agent has stopped listening, but the call is still to be recorded.
            return 0
    return time.monotonic()


def _linger(printed: float, milliseconds: int) -> None:
    """Wait until so many milliseconds after printing, for an agent that loses quick answers."""
    if (left := printed + milliseconds / 1000 - time.monotonic()) > 0:
        time.sleep(left)
