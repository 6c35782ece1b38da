"""Deciding, with TUF, which targets the server's keys have signed."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

import msgspec

from agentclient import files, state_files
from agentclient.machine import Machine
from agentclient.policy.messages import Problem
from agentclient.sync.failures import Failure

FIRST_ROOT = "1.root.json"
WARN_SECONDS = 90 * 86_400
_KEPT = "The last good policy stays in force."


class Target(msgspec.Struct):
    digest: str
    length: int


class Trusted(msgspec.Struct, kw_only=True):
    format: int = 1
    pin: str = ""
    documents: dict[str, str] = {}  # all that passed verification, by file name
    # These are empty unless the documents passed as a whole. The server then sends everything.
    versions: dict[str, int] = {}
    expires: dict[str, int] = {}
    targets: dict[str, Target] = {}


def load(machine: Machine, pin: str) -> Trusted:
    held = state_files.load(_path(machine), Trusted)
    return held if held and held.pin == pin else Trusted(pin=pin)


def matches_pin(root: str, pin: str) -> bool:
    return hashlib.sha256(root.encode()).hexdigest() == pin


def wrong_root() -> Failure:
    return Failure(
        "wrong-root",
        'The server\'s first root of trust does not match "root_sha256", so nothing from it is '
        "used. Compare the setting with what `policyhub enrollment create` prints.",
    )


def update(
    machine: Machine, pin: str, offered: Mapping[str, str], *, first_root: str, now: float
) -> Trusted:
    """Verify what is offered against what is held. With nothing offered, only expiry can change."""
    held = load(machine, pin)
    if offered or not held.targets:
        roots = (held.documents.get(FIRST_ROOT, ""), offered.get(FIRST_ROOT, ""), first_root)
        root = next((root for root in roots if matches_pin(root, pin)), None)
        if root is None:
            raise wrong_root()
        held = _refresh(machine, held, root, offered)
    for role, expires in held.expires.items():
        if expires <= now:
            raise _expired(f"{role}.json expired on {_day(expires)}")
    return held


def expiry_warnings(trusted: Trusted, now: float) -> list[Problem]:
    """Return a warning for each role that expires soon and that a person may have to renew."""
    return [
        Problem(
            code=f"{role}-expiring",
            detail=f"The signed {role} metadata expires on {_day(trusted.expires[role])}. After "
            "that this device keeps its policy but takes no new one. An admin must renew it.",
        )
        for role in ("root", "targets")
        if trusted.expires[role] - now < WARN_SECONDS
    ]


def _refresh(machine: Machine, held: Trusted, root: str, offered: Mapping[str, str]) -> Trusted:
    """Run TUF's client on a copy of what is held, then keep the result in one atomic write."""
    from tuf.api import exceptions

    folder = machine.state("private", "verifying")
    shutil.rmtree(folder, ignore_errors=True)
    os.makedirs(os.path.join(folder, "root_history"))
    result = Trusted(pin=held.pin)
    try:
        for name, text in held.documents.items():
            with open(_document_path(folder, name), "wb") as file:
                file.write(text.encode())
        try:
            _run_updater(folder, root, {**held.documents, **offered})
        except (exceptions.RepositoryError, exceptions.DownloadError) as error:
            # A newer root stays trusted even so, or a key that it revoked would work again.
            result.documents = dict(_documents(folder))
            state_files.save(_path(machine), result)
            if isinstance(error, exceptions.ExpiredMetadataError):
                raise _expired(str(error)) from error
            older = isinstance(error, exceptions.BadVersionNumberError)
            what = (
                "older than, or out of step with, what it held" if older else "not validly signed"
            )
            detail = f"This device refused metadata that is {what}: {error}. {_KEPT}"
            raise Failure("metadata-refused", detail) from error
        result.documents = dict(_documents(folder))
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    _summarise(result)
    state_files.save(_path(machine), result)
    return result


def _run_updater(folder: str, root: str, documents: Mapping[str, str]) -> None:
    from tuf.api import exceptions
    from tuf.ngclient import FetcherInterface, Updater

    class FromMemory(FetcherInterface):
        def _fetch(self, url: str) -> Iterator[bytes]:
            name = url.rpartition("/")[2]
            if name not in documents:
                raise exceptions.DownloadHTTPError(f"{name} is missing", 404)
            return iter([documents[name].encode()])

        def download_bytes(self, url: str, max_length: int) -> bytes:
            # The inherited method goes through the temp folder, which a service may not have.
            data = b"".join(self.fetch(url))
            if len(data) > max_length:
                raise exceptions.DownloadLengthMismatchError(f"{url} is longer than was signed")
            return data

    Updater(folder, "/", fetcher=FromMemory(), bootstrap=root.encode()).refresh()


def _summarise(trusted: Trusted) -> None:
    from tuf.api.metadata import Metadata, Signed, Targets

    newest = max(int(name.split(".")[0]) for name in trusted.documents if ".root." in name)
    for name in (f"{newest}.root.json", "timestamp.json", "snapshot.json", "targets.json"):
        signed = Metadata[Signed].from_bytes(trusted.documents[name].encode()).signed  # type: ignore[type-var]
        trusted.versions[signed.type] = signed.version
        trusted.expires[signed.type] = int(signed.expires.timestamp())
        if isinstance(signed, Targets):
            trusted.targets = {
                path: Target(target.hashes.get("sha256", ""), target.length)
                for path, target in signed.targets.items()
            }


def _documents(folder: str) -> Iterator[tuple[str, str]]:
    roots = sorted(os.listdir(os.path.join(folder, "root_history")))
    for name in (*roots, "timestamp.json", "snapshot.json", "targets.json"):
        if data := files.read(_document_path(folder, name), state_files.MAX_BYTES):
            yield name, data.decode()


def _document_path(folder: str, name: str) -> str:
    return os.path.join(folder, "root_history" if ".root." in name else "", os.path.basename(name))


def _expired(what: str) -> Failure:
    return Failure(
        "metadata-expired",
        f"This device refused expired metadata: {what}. Either its clock is wrong or the server "
        f"has stopped signing. {_KEPT}",
    )


def _day(moment: int) -> str:
    return datetime.fromtimestamp(moment, UTC).date().isoformat()


def _path(machine: Machine) -> str:
    return machine.state("private", "trust.json")
