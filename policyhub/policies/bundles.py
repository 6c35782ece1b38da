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
    """Return a bundle of the stable releases for any device in exactly these groups."""
    actor.require(OPERATE)
    group_names.require_existing(groups, "groups")
    with repository.locked():
        signed_state = delivery.current()
        digests = {
            pointer["digest"]
            for os in get_args(OS)
            for pointer in select(signed_state.index, os, groups, {}).values()
        }
        bundle = Bundle(
            format=FORMAT,
            metadata=signed_state.metadata({}) | repository.sign_for_bundle(timedelta(days=days)),
            targets={
                digest: signed_state.text(digest)
                for digest in (signed_state.index_digest, *sorted(digests))
            },
            groups=sorted(groups),
        )
        after = {"groups": bundle.groups, "days": days, "index": signed_state.index_digest}
        record(actor, "bundle.export", "offline bundle", after=after)
    return msgspec.json.encode(bundle)
