"""A signed file that updates a machine with no network."""

from collections.abc import Collection
from datetime import timedelta
from typing import get_args

import msgspec

from agentclient.policy.messages import Bundle
from agentclient.policy.release import OS
from agentclient.policy.selection import FORMAT, select
from policyhub.accounts.audit import Actor, record
from policyhub.accounts.permissions import OPERATE
from policyhub.fleet import group_names
from policyhub.policies import delivery
from policyhub.signing import repository

DEFAULT_DAYS = 30
MAX_DAYS = 365


def export(actor: Actor, groups: Collection[str], days: int = DEFAULT_DAYS) -> bytes:
    """The stable releases for a device in exactly these groups, on any system."""
    actor.require(OPERATE)
    group_names.require_existing(groups, "groups")
    with repository.locked():
        view = delivery.current()
        digests = {
            pointer["digest"]
            for os in get_args(OS)
            for pointer in select(view.index, os, groups, {}).values()
        }
        bundle = Bundle(
            format=FORMAT,
            metadata=view.metadata({}) | repository.sign_for_travel(timedelta(days=days)),
            targets={digest: view.text(digest) for digest in (view.index_digest, *sorted(digests))},
            groups=sorted(groups),
        )
        after = {"groups": bundle.groups, "days": days, "index": view.index_digest}
        record(actor, "bundle.export", "offline bundle", after=after)
    return msgspec.json.encode(bundle)
