"""From signed targets to this device's policy: every release that the index selects, or none."""

import hashlib
import os
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any, cast

import msgspec

from agentclient import __version__, files
from agentclient.engine import features
from agentclient.errors import LimitError
from agentclient.machine import Machine
from agentclient.policy import selection
from agentclient.policy.release import Index, Policy, Release
from agentclient.sync.failures import Failure, Rejected, Unreachable
from agentclient.sync.trust import Target, Trusted

Download = Callable[[Target], bytes]
_KEPT = "The last good policy stays in force."


def assemble(
    machine: Machine,
    trusted: Trusted,
    download: Download,
    *,
    device: str,
    groups: Collection[str],
    channels: Mapping[str, str],
) -> Policy:
    def obtain(path: str, title: str, shape: Any) -> Any:
        if path not in trusted.targets:
            raise _refused(title, "it is not among the signed targets")
        return _parse(_verified(machine, trusted.targets[path], download, title), title, shape)

    index = cast(Index, obtain(selection.INDEX_TARGET, "the index", Index))
    releases: dict[str, Release] = {}
    for name, pointer in selection.select(index, machine.os, groups, channels).items():
        title = f"release {pointer['number']} of {name}"
        releases[pointer["digest"]] = obtain(
            selection.release_target(pointer["digest"]), title, Release
        )
    _prune(machine, {*releases, trusted.targets[selection.INDEX_TARGET].digest})
    return selection.assemble(
        releases,
        machine.os,
        settings=index["settings"],
        exemptions=index["exemptions"],
        device=device,
        groups=groups,
    )


def _verified(machine: Machine, target: Target, download: Download, title: str) -> bytes:
    path = os.path.join(_cache(machine), os.path.basename(target.digest))
    with suppress(LimitError):
        held = files.read(path, target.length)
        if held is not None and hashlib.sha256(held).hexdigest() == target.digest:
            return held
    try:
        data = download(target)
    except Unreachable as error:
        if error.code != "cut-off":
            raise
        data = b""
    except Rejected as error:
        # The server moved on after the check-in. The next one tells to what.
        raise Unreachable("release-withheld", f"The server withheld {title}: {error}") from error
    if hashlib.sha256(data).hexdigest() != target.digest:
        short = len(data) < target.length
        why = "its download was cut off or altered" if short else "it is not what was signed"
        raise _refused(title, f"{why} (wrong SHA-256 digest)")
    files.write_atomic(path, data, mode=0o600)
    return data


def _parse(data: bytes, title: str, shape: Any) -> Any:
    try:
        document = msgspec.json.decode(data, type=dict[str, Any])
        lacking = features.missing(document.get("requires", ()))
        if document.get("format", 0) > selection.FORMAT:
            lacking.append(f"format {document['format']}")
        if lacking:
            raise Failure(
                "client-too-old",
                f"This device refused {title}: client too old. Version {__version__} lacks "
                f"{', '.join(lacking)}. Upgrade it. {_KEPT}",
            )
        msgspec.convert(document, shape)
    except (ValueError, TypeError, RecursionError) as error:
        raise _refused(title, f"it is signed but malformed ({error})") from error
    return document


def _refused(title: str, why: str) -> Failure:
    return Failure("release-refused", f"This device refused {title}: {why}. {_KEPT}")


def _prune(machine: Machine, wanted: Collection[str]) -> None:
    for name in os.listdir(_cache(machine)):
        if name not in wanted:
            files.remove(os.path.join(_cache(machine), name))


def _cache(machine: Machine) -> str:
    return machine.state("private", "targets")
