"""From signed targets to this device's policy. A release that is refused holds up only its set."""

import hashlib
import os
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any, cast

import msgspec

from agentclient import __version__, features, files
from agentclient.engine import kinds, store
from agentclient.errors import LimitError
from agentclient.machine import Machine
from agentclient.policy import selection
from agentclient.policy.release import Index, Pointer, Policy, Release
from agentclient.sync.failures import Failure, Rejected, Unreachable
from agentclient.sync.trust import Target, Trusted

Download = Callable[[Target], bytes]
LAST_GOOD_STAYS = "The last good policy stays in force"


class Unusable(Failure):
    """One signed document cannot be used. The text lacks the document's name and what follows."""

    def about(self, title: str, outcome: str) -> Failure:
        return Failure(self.code, f"This device cannot use {title}: {self}. {outcome}")


def build_policy(
    machine: Machine,
    trusted: Trusted,
    download: Download,
    *,
    device: str,
    groups: Collection[str],
    channels: Mapping[str, str],
) -> tuple[Policy, list[Failure]]:
    """The policy that the index selects, and a failure for each set that has to stay behind.

    Raises if the index itself is unusable, or if the server stops answering on the way.
    """
    targets = TargetCache(machine, trusted, download)
    try:
        index = cast(Index, targets.read(selection.INDEX_TARGET, Index))
    except Unusable as error:
        raise error.about("the index", f"{LAST_GOOD_STAYS}.") from error
    stable = selection.select(index, machine.os, groups, {})
    releases: dict[str, Release] = {}
    unusable: dict[str, tuple[int, Unusable]] = {}
    for name, pointer in selection.select(index, machine.os, groups, channels).items():
        try:
            releases |= targets.release(pointer)
        except Unusable as error:
            unusable[name] = pointer["number"], error
            if stable.get(name, pointer) != pointer:
                with suppress(Unusable):
                    releases |= targets.release(stable[name])
    releases |= _in_force(machine, unusable.keys() - {it["name"] for it in releases.values()})
    targets.prune()
    policy = selection.assemble(
        releases,
        machine.os,
        settings=index["settings"],
        exemptions=index["exemptions"],
        narrowed_exemptions=index.get("narrowed_exemptions", ()),
        device=device,
        groups=groups,
    )
    return policy, [
        error.about(f"release {number} of {name}", _outcome(policy, name))
        for name, (number, error) in unusable.items()
    ]


def _in_force(machine: Machine, names: Collection[str]) -> dict[str, Release]:
    """The releases of these sets that are in force, by digest."""
    policy = store.source(machine) if names else None
    if policy is None:
        return {}
    kept = {}
    for release in policy["sets"]:
        if release["name"] in names:
            # After a downgrade it may be one that this version cannot even compile.
            with suppress(msgspec.ValidationError):
                _validate(release, Release)
                kept[policy["digests"][release["name"]]] = release
    return kept


def _outcome(policy: Policy, name: str) -> str:
    for release in policy["sets"]:
        if release["name"] == name:
            return f"{LAST_GOOD_STAYS} for this set: release {release['number']}."
    return "Nothing of this set is enforced here."


class TargetCache:
    """Reads signed targets, by way of a cache."""

    def __init__(self, machine: Machine, trusted: Trusted, download: Download) -> None:
        self._cache = machine.state("private", "targets")
        self._signed = trusted.targets
        self._download = download
        self._used: set[str] = set()

    def release(self, pointer: Pointer) -> dict[str, Release]:
        return {pointer["digest"]: self.read(selection.release_target(pointer["digest"]), Release)}

    def read(self, path: str, shape: Any) -> Any:
        if path not in self._signed:
            raise Unusable("release-refused", "it is not among the signed targets")
        return _parse(self._verified(self._signed[path]), shape)

    def prune(self) -> None:
        """Drop from the cache whatever has not been read."""
        for name in set(os.listdir(self._cache)) - self._used:
            files.remove(os.path.join(self._cache, name))

    def _verified(self, target: Target) -> bytes:
        self._used.add(target.digest)
        path = os.path.join(self._cache, os.path.basename(target.digest))
        with suppress(LimitError):
            cached = files.read(path, target.length)
            if cached is not None and hashlib.sha256(cached).hexdigest() == target.digest:
                return cached
        data = self._fetch(target)
        if hashlib.sha256(data).hexdigest() != target.digest:
            short = len(data) < target.length
            why = "its download was cut off or altered" if short else "it is not what was signed"
            raise Unusable("release-refused", f"{why} (wrong SHA-256 digest)")
        files.write_atomic(path, data, mode=0o600)
        return data

    def _fetch(self, target: Target) -> bytes:
        try:
            return self._download(target)
        except Unreachable as error:
            if error.code == "cut-off":
                return b""
            if error.code != "not-the-server":
                raise
            why = (
                f"a proxy or filter answered for it (HTTP {error.status}). Exempt the server there"
            )
            raise Unusable("release-withheld", why) from error
        except Rejected as error:
            why = f"the server withheld it ({str(error).rstrip('.')})"
            raise Unusable("release-withheld", why) from error


def _validate(document: Mapping[str, Any], shape: Any) -> None:
    """Raises ValidationError for another shape, or a kind of rule that this client lacks."""
    msgspec.convert(document, shape)
    rules = document["rules"] if shape is Release else ()
    if unknown := {rule["kind"] for rule in rules}.difference(kinds.names()):
        raise msgspec.ValidationError(f"there is no kind of rule {min(unknown)!r}")


def _parse(data: bytes, shape: Any) -> Any:
    try:
        document = msgspec.json.decode(data, type=dict[str, Any])
        lacking = features.missing(document.get("requires", ()))
        if document.get("format", 0) > selection.FORMAT:
            lacking.append(f"format {document['format']}")
        if lacking:
            why = f"client too old. Version {__version__} lacks {', '.join(lacking)}. Upgrade it"
            raise Unusable("client-too-old", why)
        _validate(document, shape)
    except (ValueError, TypeError, RecursionError) as error:
        raise Unusable("release-refused", f"it is signed but malformed ({error})") from error
    return document
