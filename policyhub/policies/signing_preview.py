"""What a key holder is about to sign, read from those very bytes. Needs no Django.

The server may be lying, so nothing here takes its word: not for a file's content, not for a key's
name, and not for what was live before.
"""

import hashlib
import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any, TypeAlias

from securesystemslib.formats import encode_canonical
from tuf.api.metadata import Metadata, Root, Targets

from agentclient.policy import questions
from agentclient.policy.selection import INDEX_TARGET, release_target
from policyhub.errors import Refused
from policyhub.policies import diffs
from policyhub.signing import documents

# All that a document says, as JSON. The holder keeps it, to compare the next one with.
Content: TypeAlias = dict[str, Any]

_CLOCK_SLACK = timedelta(days=1)


def content(document: Metadata[Any], files: Mapping[str, str], now: datetime) -> Content:
    signed = document.signed
    if signed.expires > now + documents.LIFETIME[signed.type] + _CLOCK_SLACK:
        raise _refusal(f"it would last until {signed.expires:%Y-%m-%d}")
    # Devices never go back to a lower version, so a huge one would shut out every later change.
    if signed.version > (now + _CLOCK_SLACK).timestamp():
        raise _refusal(f"its version, {signed.version}, lies in the future")
    if signed.unrecognized_fields:
        raise _refusal("it has fields that this command cannot show")
    try:
        if isinstance(signed, Root):
            return _root(signed)
        if isinstance(signed, Targets):
            return _policy(signed, files)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise _refusal("a part of it is missing or malformed") from error
    raise _refusal(f"it is {signed.type} metadata")


def differences(role: str, old: Content, new: Content) -> list[diffs.Part]:
    if role == "root":
        return [
            part
            for name in new
            for part in diffs.of_values(f"Keys for {name}", old.get(name), new[name])
        ]
    was, now = old.get("releases", {}), new["releases"]
    parts = diffs.of_values("The index", old.get("index"), new["index"])
    for label, release in now.items():
        if release not in was.values():
            base = was.get(label) or was.get(label.rpartition(" ")[0] + " stable")
            title = diffs.visible(label)
            changed = diffs.of_releases(base, release)
            parts += [diffs.Part(f"{title}: {it.title}", it.state, it.lines) for it in changed]
    for label, question in new.get("questions", {}).items():
        if question != old.get("questions", {}).get(label):
            parts += diffs.of_values(label, None, question)
    return parts


def _root(root: Root) -> Content:
    for keyid, key in root.keys.items():
        if hashlib.sha256(str(encode_canonical(key.to_dict())).encode()).hexdigest() != keyid:
            raise _refusal(f"the key named {diffs.visible(keyid[:12])} is another key")
    return {
        name: {"keys": sorted(role.keyids), "threshold": role.threshold}
        for name, role in root.roles.items()
    }


def _policy(targets: Targets, files: Mapping[str, str]) -> Content:
    if targets.delegations:
        raise _refusal("it would let other keys sign policy")
    unseen = {name: file.hashes["sha256"] for name, file in targets.targets.items()}
    index = _parsed(files, unseen.pop(INDEX_TARGET))
    releases = {}
    for name, live in index["sets"].items():
        for channel, pointer in live.items():
            if pointer:
                releases[f"{name} {channel}"] = _parsed(files, pointer["digest"])
                if unseen.pop(release_target(pointer["digest"]), "") not in ("", pointer["digest"]):
                    raise _refusal("a release is listed under another's name")
    asked = {}
    for pointer in index.get("questions", ()):
        question = _parsed(files, pointer["digest"])
        asked[f"Question {pointer['digest'][:12]}, a {question['kind']}"] = question
        if unseen.pop(questions.target(pointer["digest"]), "") not in ("", pointer["digest"]):
            raise _refusal("a question is listed under another's name")
    if unseen:
        raise _refusal(f"it lists {len(unseen)} file(s) that the index does not name")
    return {"index": index, "releases": releases, "questions": asked}


def _parsed(files: Mapping[str, str], digest: str) -> Any:
    value = json.loads(files[digest])
    # By way of the canonical form, so that a repeated key cannot hide a value from the reader.
    if documents.digest(documents.target_text(value)) != digest:
        raise _refusal("a file that the server showed is not the one that would be signed")
    return value


def _refusal(cause: str) -> Refused:
    return Refused(
        f"Nothing was signed, because {cause}. A sound server never asks for this: check this "
        "machine's clock, and then the server.",
        code="suspect-metadata",
    )
