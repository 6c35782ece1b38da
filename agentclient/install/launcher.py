"""Writes the launcher, which every entry starts. It never moves, and it outlives an uninstall.

It is a copy of the native program that the packages bring, or after `pip install` a Python script.
"""

import os
import shlex
import sys
import sysconfig
from pathlib import Path

import agentclient
from agentclient import files, worker_protocol
from agentclient.agents.wiring import wirings
from agentclient.errors import ClientError
from agentclient.machine import Machine

_MAX_SHEBANG = 120
_MAX_PROGRAM_BYTES = 4 * 1024 * 1024

_PYTHON = """\
import sys
sys.path += {path!a}
from agentclient import relay
relay.main({arguments})
"""

# The payload is drained, lest its writer see a broken pipe, but never waited for. Cursor can lose
# the answer of a hook that exits at once.
_INERT = """\
#!/bin/sh
# policyhub was uninstalled. This answers editors that still hold the old hooks, and may be deleted.
PATH=/usr/bin:/bin
exec 3<&0
cat <&3 >/dev/null 2>&1 &
if [ "$1" = cursor ]; then echo '{"permission": "allow", "continue": true}'; else echo '{}'; fi
sleep 0.05
exit 0
"""


def install(machine: Machine) -> bool:
    """Point the launcher at this runtime. Returns whether anything had to be written."""
    changed = False
    for path, original in companions(machine).items():
        changed |= files.write_atomic(path, original.read_bytes())
    if native := files.read(native_original(), _MAX_PROGRAM_BYTES):
        changed |= files.write_atomic(_beside(machine, ".cfg"), _native_settings(machine))
        return files.write_atomic(machine.launcher, native, mode=0o755) | changed
    program = _program(machine, "sys.argv[1:], {}")
    if sys.platform == "win32":
        source = _beside(machine, ".py")
        changed |= files.write_atomic(source, program.encode())
        return write_executable(machine.launcher, f'-I -S "{source}"') | changed
    script = os.fsencode(_header(sys.executable) + program)
    return files.write_atomic(machine.launcher, script, mode=0o755) | changed


def native_original() -> str:
    """Where the packages for Linux and macOS have their launcher. A `pip install` has none."""
    return os.path.join(sys.prefix, "bin", "policyhub-launcher")


def _program(machine: Machine, arguments: str) -> str:
    """The Python that starts the relay. The device goes where `arguments` has its braces."""
    device = ", ".join(map(ascii, (machine.state_dir, machine.os, machine.root, machine.home)))
    return _PYTHON.format(path=_import_path(), arguments=arguments.format(device))


def _native_settings(machine: Machine) -> bytes:
    """The words that the native launcher reads, each with a NUL behind it.

    They are the build, the workers' folder, two limits in milliseconds, and the relay's command.
    During an upgrade the launcher of one release reads those of the next, so the order is fixed.
    """
    limits = (f"{1000 * it:.0f}" for it in (worker_protocol.MAX_SILENCE, worker_protocol.DEADLINE))
    relay = sys.executable, "-IS", "-c", _program(machine, "sys.argv[2:], {}, sys.argv[1]")
    words = worker_protocol.BUILD.decode(), machine.state("workers"), *limits, *relay
    return b"".join(os.fsencode(word) + b"\0" for word in words)


def make_inert(machine: Machine) -> None:
    """Make the launcher allow everything, for editors that still hold the old hooks."""
    for path in companions(machine):
        files.remove(path)
    # Without its settings a native launcher answers by itself, even one that is running already.
    for suffix in (".cfg", ".py"):
        files.remove(_beside(machine, suffix))
    if sys.platform != "win32" and os.path.lexists(machine.launcher):
        files.write_atomic(machine.launcher, _INERT.encode(), mode=0o755)


def purge(machine: Machine) -> None:
    make_inert(machine)
    files.remove(machine.launcher)


def parts(machine: Machine) -> list[str]:
    """The files that the launcher consists of."""
    own = [machine.launcher, *(_beside(machine, suffix) for suffix in (".cfg", ".py"))]
    return [*own, *companions(machine)]


def companions(machine: Machine, agent: str = "") -> dict[str, Path]:
    """The files that one agent, or any, needs beside the launcher, each with its original."""
    return {
        os.path.join(os.path.dirname(machine.launcher), name): original
        for wiring in wirings()
        if agent in ("", wiring.name)
        for name, original in wiring.beside_launcher.items()
    }


def unsafe_runtime() -> str | None:
    """Why every user's hooks, and root's service, must not run on this Python; or None."""
    if sys.platform == "win32":
        home = os.path.normcase(Machine("windows").install_dir + os.sep)
        packaged = os.path.normcase(sys.executable).startswith(home)
        return None if packaged else f"{sys.executable} is not the runtime that the MSI installs"
    for needed in (sys.executable, os.__file__, agentclient.__file__, *_import_path()):
        for path in sorted({*_lineage(needed), *_lineage(os.path.realpath(needed))}):
            if reason := _flaw(path):
                return f"{path} {reason}"
    return None


def _flaw(path: str) -> str | None:
    found = os.stat(path)
    # Group 0 is root's own; on macOS, 80 is the administrators', who own /Library's folders.
    shared = found.st_mode & 0o020 and found.st_gid not in (0, 80 * (sys.platform == "darwin"))
    open_to_all = found.st_mode & 0o002 and not (os.path.isdir(path) and found.st_mode & 0o1000)
    if found.st_uid != 0 or shared or open_to_all:
        return "can be changed by an ordinary user"
    if not found.st_mode & (0o001 if os.path.isdir(path) else 0o004):
        return "is closed to ordinary users"
    return None


def _lineage(path: str) -> list[str]:
    parent = os.path.dirname(path)
    return [path] if parent == path else [*_lineage(parent), path]


def _import_path() -> list[str]:
    """The folders to add to `sys.path` under `python -S`.

    The launcher skips `site`, which alone would cost a fifth of a hook's time.
    """
    import re2

    sources = [os.path.dirname(os.path.dirname(each.__file__ or "")) for each in (agentclient, re2)]
    return [*filter(os.path.isdir, dict.fromkeys([*sources, sysconfig.get_path("purelib")]))]


def _header(python: str) -> str:
    if python.isascii() and python.split() == [python] and len(python) < _MAX_SHEBANG:
        return f"#!{python} -IS\n"
    # A #! line cannot hold a space. What follows it is a command to sh and a string to Python.
    # With -p, the sh of macOS takes no functions or options from the caller's environment.
    shell = "/bin/sh -p" if sys.platform == "darwin" else "/bin/sh"
    return f'#!{shell}\n""":"\nexec {shlex.quote(python)} -IS "$0" "$@"\n"""\n'


def _beside(machine: Machine, suffix: str) -> str:
    return os.path.splitext(machine.launcher)[0] + suffix


def write_executable(path: str, options: str) -> bool:
    """Put a copy of the Windows launcher here, which runs Python with these and its own options."""
    executable = files.read(os.path.join(sys.prefix, "launcher.exe"), _MAX_PROGRAM_BYTES)
    if executable is None:
        raise ClientError("this Python has no launcher.exe. Install the client from its MSI.")
    stem = os.path.splitext(path)[0]
    python = os.path.join(sys.prefix, "python.exe")  # The MSI's own steps run on pythonw.exe.
    changed = files.write_atomic(stem + ".cfg", f'"{python}" {options}'.encode("utf-16-le"))
    if files.read(path, _MAX_PROGRAM_BYTES) not in (None, executable):
        # A running executable can be renamed, but not replaced.
        os.replace(path, stem + ".old")
    return files.write_atomic(path, executable) | changed
