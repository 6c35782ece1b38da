"""The policy on disk, where only root writes and every hook reads.

    policy/current.json    the policy, behind a line with its checksum
    policy/compiled.bin    the same, ready to use; a cache that only this version reads
    policy/previous.json   the one before, for when neither of those can be read
    policy/scripts/        each release's scripts, in a folder named by its digest

Each file is replaced whole, and the scripts are there first, so a hook that fires during a switch
sees the old policy or the new.
"""

from __future__ import annotations

import marshal
import os
import sys
from zlib import crc32

from agentclient import __version__, files, lightjson
from agentclient.engine.compiled import Compiled
from agentclient.errors import ClientError, LimitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from agentclient.machine import Machine
    from agentclient.policy.release import Policy

_CURRENT, _COMPILED, _PREVIOUS = "current.json", "compiled.bin", "previous.json"
_MAX_BYTES = 512 * 1024 * 1024
_SOURCE_FORMAT = "1"
# Raise it with any change to what `compile_policy` makes: two builds can share a version.
_LAYOUT = 4
_COMPILED_FORMAT = f"{__version__} {_LAYOUT} {sys.implementation.cache_tag}"


def save(machine: Machine, policy: Policy) -> bool:
    """Put the policy in force, and mend what is damaged. Returns whether a file had to change."""
    from agentclient.engine.compiler import compile_policy, pack

    source = lightjson.dumps(policy).encode()
    # By way of JSON, which has no subclasses of str or dict for marshal to refuse.
    compiled = pack(compile_policy(lightjson.loads(source.decode())).data)
    changed = _write_scripts(machine, policy)
    before = _read(machine, _CURRENT, _SOURCE_FORMAT)
    if before is not None and before != source:
        _write(machine, _PREVIOUS, _SOURCE_FORMAT, before)
    changed |= _write(machine, _CURRENT, _SOURCE_FORMAT, source)
    changed |= _write(machine, _COMPILED, _COMPILED_FORMAT, compiled)
    if changed:
        _prune_scripts(machine, [policy, _source(machine, _PREVIOUS)])
    return changed


def load(machine: Machine) -> Compiled | None:
    """The policy in force, else the previous one, else None. Never raises."""
    compiled = _read(machine, _COMPILED, _COMPILED_FORMAT)
    if compiled is not None:
        return Compiled(marshal.loads(compiled))
    policy = source(machine)
    if policy is None:
        return None
    from agentclient.engine.compiler import compile_policy

    return compile_policy(policy)


def source(machine: Machine) -> Policy | None:
    """The policy as it was saved, else the previous one, else None."""
    return _source(machine, _CURRENT) or _source(machine, _PREVIOUS)


def health(machine: Machine) -> Literal["ok", "absent", "damaged", "previous", "unreadable"]:
    """The state of the stored policy.

    `damaged` still decides by the current policy, `previous` by the one before, and `unreadable`
    allows everything. `save` mends all three.
    """
    readable = [
        _read(machine, name, version) is not None
        for name, version in ((_COMPILED, _COMPILED_FORMAT), (_CURRENT, _SOURCE_FORMAT))
    ]
    if any(readable):
        return "ok" if all(readable) else "damaged"
    if _source(machine, _PREVIOUS) is not None:
        return "previous"
    return "unreadable" if any(stamp(machine)) else "absent"


def stamp(machine: Machine) -> tuple[tuple[int, ...], ...]:
    """A cheap value that changes whenever `load` could give something else."""
    marks: list[tuple[int, ...]] = []
    for name in (_COMPILED, _CURRENT, _PREVIOUS):
        try:
            found = os.stat(machine.state("policy", name))
            marks.append((found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns))
        except OSError:
            marks.append(())
    return tuple(marks)


def clear(machine: Machine) -> None:
    """Leave no policy, so that the gate has no objection to anything."""
    # Oldest first, or a hook in between would fall back on it.
    for name in (_PREVIOUS, _CURRENT, _COMPILED):
        files.remove(machine.state("policy", name))
    _prune_scripts(machine, [])


def script_path(machine: Machine, digest: str, name: str) -> str:
    return machine.state("policy", "scripts", digest[:32], *name.split("/"))


def _write_scripts(machine: Machine, policy: Policy) -> bool:
    changed = False
    for release in policy["sets"]:
        for name, body in release["scripts"].items():
            if any(
                part in ("", ".", "..") or "\\" in part or ":" in part for part in name.split("/")
            ):
                raise ClientError(f"The set {release['name']} has a script named {name!r}.")
            # Windows PowerShell reads a script without a BOM in the machine's legacy code page.
            marked = (
                name.lower().endswith(".ps1") and machine.os == "windows" and not body.isascii()
            )
            path = script_path(machine, policy["digests"][release["name"]], name)
            data = body.encode("utf-8-sig" if marked else "utf-8")
            changed |= files.write_atomic(path, data, mode=0o755)
    return changed


def _prune_scripts(machine: Machine, policies: list[Policy | None]) -> None:
    import shutil

    folder = machine.state("policy", "scripts")
    kept = {digest[:32] for policy in policies if policy for digest in policy["digests"].values()}
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name not in kept:
            shutil.rmtree(os.path.join(folder, name), ignore_errors=True)


def _source(machine: Machine, name: str) -> Policy | None:
    data = _read(machine, name, _SOURCE_FORMAT)
    return None if data is None else lightjson.loads(data.decode())


def _header(version: str, body: bytes) -> bytes:
    return f'{{"format":"{version}","crc32":{crc32(body)}}}'.encode()


def _write(machine: Machine, name: str, version: str, body: bytes) -> bool:
    return files.write_atomic(machine.state("policy", name), _header(version, body) + b"\n" + body)


def _read(machine: Machine, name: str, version: str) -> bytes | None:
    try:
        data = files.read(machine.state("policy", name), _MAX_BYTES) or b""
    except (OSError, LimitError):
        return None
    header, _, body = data.partition(b"\n")
    return body if header == _header(version, body) else None
