"""Taking new policy, whether it comes from the server or from a bundle."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from agentclient.machine import Machine
from agentclient.policy import selection
from agentclient.policy.messages import HeldRelease
from agentclient.sync import device, enforcement, releases, trust
from agentclient.sync.config import Config
from agentclient.sync.failures import Failure
from agentclient.sync.state import State


class Applied(NamedTuple):
    changed: bool  # whether this device's own policy did
    behind: list[Failure]  # one for each set whose new release could not be used


def apply(
    machine: Machine,
    device_state: State,
    config: Config,
    metadata: Mapping[str, str],
    download: releases.Download,
    *,
    groups: list[str],
    channels: Mapping[str, str],
    now: float,
) -> Applied:
    """Verify the metadata, put the policy that it selects in force, and note that in the state.

    Raises if nothing can be taken.
    """
    record = device.load(machine)
    first_root, name = (record.enrolled.root, record.enrolled.device) if record else ("", "")
    trusted = trust.update(machine, config.root_sha256, metadata, first_root=first_root, now=now)
    device_state.problems["trust"] = trust.expiry_warnings(trusted, now)
    policy, behind = releases.build_policy(
        machine, trusted, download, device=name, groups=groups, channels=channels
    )
    if changed := enforcement.switch(machine, policy):
        device_state.self_tested = 0
    device_state.groups, device_state.last_sync = groups, int(time.time())
    device_state.index = trusted.targets[selection.INDEX_TARGET].digest
    device_state.releases = [
        HeldRelease(name=r["name"], number=r["number"], digest=policy["digests"][r["name"]])
        for r in policy["sets"]
    ]
    return Applied(changed, behind)
