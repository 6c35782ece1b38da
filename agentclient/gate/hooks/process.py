"""Starts a hook's program, with a timeout and an environment that another hook cannot bend."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO

MAX_OUTPUT = 32 * 1024 * 1024
_SYSTEM_FOLDERS = (
    [r"C:\Windows\System32", r"C:\Windows\System32\WindowsPowerShell\v1.0"]
    if sys.platform == "win32"
    else ["/usr/local/bin", "/opt/homebrew/bin", "/usr/bin", "/bin"]
)
# Each of these makes an interpreter or the loader run code of the setter's choice.
_INJECTING = (
    "BASH_ENV", "BASH_FUNC_", "BASHOPTS", "DYLD_", "LD_", "NODE_OPTIONS", "NODE_PATH", "PERL5",
    "PSMODULEPATH", "PYTHON", "RUBYLIB", "RUBYOPT", "SHELLOPTS", "ZDOTDIR",
)  # fmt: skip
# cmd.exe reads these even inside quotes, or where Python adds none.
_BATCH_SYNTAX = frozenset('"%^&|<>!\r\n')


class ProcessResult:
    def __init__(self, outcome: str, stdout: bytes = b"", stderr: bytes = b"") -> None:
        self.outcome = outcome  # ok, exit N, timeout, missing, or why it did not start
        self.stdout = stdout
        self.stderr = stderr


def run(
    argv: list[str], stdin: bytes, cwd: str | None, seconds: float, **variables: str
) -> ProcessResult:
    environment = _environment() | variables
    program = _find(argv[0], cwd, environment["PATH"])
    if program is None:
        return ProcessResult("missing")
    if program.lower().endswith((".cmd", ".bat")) and _BATCH_SYNTAX & set("".join(argv[1:])):
        return ProcessResult("unsafe argument for a batch file")
    pipe = subprocess.PIPE
    try:
        child = subprocess.Popen(
            [program, *argv[1:]],
            bufsize=0,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            cwd=cwd,
            env=environment,
            start_new_session=True,
        )
    except (OSError, ValueError):
        return ProcessResult("could not start")
    return _communicate(child, stdin, seconds)


def _environment() -> dict[str, str]:
    """Our environment, without the variables that inject code.

    The system's folders come first on PATH, so that a planted one cannot replace what is there.
    """
    kept = {k: v for k, v in os.environ.items() if not k.upper().startswith(_INJECTING)}
    inherited = filter(os.path.isabs, kept.get("PATH", "").split(os.pathsep))
    return kept | {"PATH": os.pathsep.join(dict.fromkeys((*_SYSTEM_FOLDERS, *inherited)))}


def _find(program: str, cwd: str | None, path: str) -> str | None:
    # Folder by folder, since on Windows `which` would try the working directory first.
    folders = [cwd or "."] if os.path.dirname(program) else path.split(os.pathsep)
    suffixes = (".exe", ".cmd", ".bat", "") if sys.platform == "win32" else ("",)
    names = (os.path.join(folder, program + suffix) for folder in folders for suffix in suffixes)
    return next(filter(None, map(shutil.which, names)), None)


def _communicate(child: subprocess.Popen[bytes], stdin: bytes, seconds: float) -> ProcessResult:
    """Feed the child and collect its output, within the timeout.

    It waits for the child, not for its pipes, which a daemon that it starts may keep for ever.
    """
    stdout, stderr = bytearray(), bytearray()
    threads = [
        threading.Thread(target=_feed, args=(child.stdin, stdin), daemon=True),
        threading.Thread(target=_drain, args=(child.stdout, stdout), daemon=True),
        threading.Thread(target=_drain, args=(child.stderr, stderr), daemon=True),
    ]
    for thread in threads:
        thread.start()
    try:
        code = child.wait(seconds)
    except subprocess.TimeoutExpired:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                child.kill()
            else:
                os.killpg(child.pid, signal.SIGKILL)
        return ProcessResult("timeout")
    for thread in threads[1:]:
        thread.join(0.25)
    return ProcessResult(f"exit {code}" if code else "ok", bytes(stdout), bytes(stderr))


def _feed(pipe: IO[bytes], data: bytes) -> None:
    rest = memoryview(data)
    with contextlib.suppress(OSError), pipe:
        while rest:
            rest = rest[pipe.write(rest) :]


def _drain(pipe: IO[bytes], kept: bytearray) -> None:
    with pipe:
        while chunk := pipe.read(64 * 1024):
            if len(kept) < MAX_OUTPUT:
                kept += chunk
