"""Simulated devices. Their reports are made up, and their states follow by the real rules."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from random import Random

from agentclient import __version__
from agentclient.agents import registry
from agentclient.features import FEATURES
from agentclient.policy import messages as m
from agentclient.policy.release import OS
from policyhub.devices import last_report, reassessment
from policyhub.fleet import heartbeats
from policyhub.fleet.client_features import LATER_AGENTS
from policyhub.fleet.models import AgentState, Device, ForeignHook, Heartbeat, Membership, Period
from policyhub.groups import membership
from policyhub.inventory.joining import host_key
from policyhub.inventory.models import Asset, Source
from policyhub.policies import delivery

SOURCE = "Simulated inventory"
_TEAMS = {"platform": 30, "payments": 22, "web": 20, "data": 13, "mobile": 10, "contractors": 5}
_SYSTEMS: dict[OS, int] = {"macos": 58, "windows": 24, "linux": 18}
_OS_VERSIONS = {"macos": "15.6", "windows": "11", "linux": "Ubuntu 24.04"}
_SCENARIOS = {
    "well": 770,
    "idle": 72,
    "missing": 62,
    "silent": 34,
    "behind": 18,
    "locked": 12,
    "refused": 7,
    "fought": 13,
    "paused": 6,
    "no-agent": 6,
}
# The share of devices that has each agent: all have the first, and ever fewer the next.
_AGENT_SHARES = {name: max(0.416**rank, 0.06) for rank, name in enumerate(registry.NAMES)}
_OLD_FEATURES = FEATURES - {m.COUNTS_EXEMPTIONS, m.LISTS_TOOLS, *LATER_AGENTS.values()}
_OTHER_HOOKS = (
    ("afterFileEdit", "prettier", 0.2, False),
    ("beforeShellExecution", "audit.sh", 0.09, False),
    ("stop", "notify-send", 0.06, False),
    ("preToolUse", "shorten-output", 0.03, False),
    ("beforeFileEdit", "lint.py", 0.01, True),
)


def add(numbers: Iterable[int], random: Random, now: datetime) -> list[Device]:
    """Add a machine to the inventory for each number, enroll most, and return those."""
    source, _ = Source.objects.get_or_create(
        name=SOURCE, defaults={"vendor": "jamf", "imported_by": "[demo]"}
    )
    scenarios = {
        f"{n:04}": random.choices([*_SCENARIOS], [*_SCENARIOS.values()])[0] for n in numbers
    }
    assets = [_asset(source, number, random, now) for number in scenarios]
    pairs = [pair for pair in zip(assets, scenarios.values(), strict=True) if pair[1] != "missing"]
    devices = Device.objects.bulk_create(
        Device(simulated=True, groups=[asset.group], pseudonym_key=random.randbytes(32).hex())
        for asset, _ in pairs
    )
    signed_state = delivery.current()
    for device, (asset, scenario) in zip(devices, pairs, strict=True):
        asset.device, asset.match = device, "serial"
        _make_up_report(device, asset, scenario, signed_state, random, now)
    _save(devices, signed_state, now)
    Asset.objects.bulk_create(assets)
    source.in_scope += len(assets)
    source.save()
    return devices


def _asset(source: Source, number: str, random: Random, now: datetime) -> Asset:
    team = random.choices([*_TEAMS], [*_TEAMS.values()])[0]
    name, serial = f"sim-{team}-{number}", f"SIM{number}"
    return Asset(
        source=source,
        name=name,
        serial=serial,
        serial_key=serial,
        host_key=host_key(name),
        os=random.choices([*_SYSTEMS], [*_SYSTEMS.values()])[0],
        user=f"user{number}@example.com",
        group=team,
        last_seen=now.date() - timedelta(days=int(random.expovariate(0.5))),
    )


def _make_up_report(
    device: Device,
    asset: Asset,
    scenario: str,
    signed_state: delivery.SignedState,
    random: Random,
    now: datetime,
) -> None:
    silence = random.uniform(8, 25) * 24 if scenario == "silent" else random.expovariate(0.4)
    heard = now - timedelta(hours=min(silence, 600))
    device.os, device.enrolled = asset.os, now - timedelta(days=random.uniform(26, 60))
    device.heartbeat = Heartbeat(time=heard, credential=random.randbytes(32).hex())
    device.heartbeat.index = signed_state.index_digest if scenario != "behind" else ""
    due = signed_state.releases(str(device.pk), device.system, device.groups)
    refusal = "The release's hash does not match the signed index."
    is_current = random.random() < 0.86
    report = m.Report(
        identity=m.Identity(
            hostname=asset.name,
            os=device.system,
            os_version=_OS_VERSIONS[asset.os],
            serial=asset.serial,
        ),
        client_version=__version__ if is_current else "0.0.9",
        features=sorted(FEATURES if is_current else _OLD_FEATURES),
        scope="user" if asset.group == "contractors" and random.random() < 0.5 else "system",
        releases=[
            m.HeldRelease(name=name, number=pointer["number"], digest=pointer["digest"])
            for name, pointer in due.items()
            if scenario != "behind"
        ],
        problems=[m.Problem(code="release-refused", detail=refusal, failing=True)]
        * (scenario == "refused"),
        foreign_hooks=_other_hooks(random),
        paused_until=int(now.timestamp()) + 4 * 3600 if scenario == "paused" else 0,
        pause_reason="Simulated: a broken build" if scenario == "paused" else "",
        uncovered_wsl=["Ubuntu"] if asset.os == "windows" and random.random() < 0.15 else [],
    )
    agents = _agents(scenario, report.scope, heard, random)
    report.agents = [it for it in agents if is_current or it.name not in LATER_AGENTS]
    last_report.copy_fields(device, report)
    device.outdated_since = now - timedelta(hours=1)


def _agents(scenario: str, scope: m.Scope, heard: datetime, random: Random) -> list[m.AgentReport]:
    def agent(name: str) -> m.AgentReport:
        locked = scenario == "locked" and name == "cursor"
        used = scenario not in ("idle", "no-agent")
        return m.AgentReport(
            name=name,
            found=scenario != "no-agent",
            layers=[
                m.LayerReport(layer=scope, state="failed", detail="Permission denied")
                if locked
                else m.LayerReport(layer=scope, state="written", files=1)
            ],
            self_test="skipped" if locked else "passed",
            last_called=int(heard.timestamp() - random.uniform(0, 3 * 86_400)) * used,
            repairs=random.randint(4, 40) if scenario == "fought" and name == "cursor" else 0,
        )

    return [agent(name) for name, share in _AGENT_SHARES.items() if random.random() < share]


def _other_hooks(random: Random) -> list[m.ForeignHook]:
    return [
        m.ForeignHook(
            agent="cursor",
            layer="user",
            event=event,
            program=program,
            digest=heartbeats.digest(f"simulated {program}"),
            voids_file=voids,
        )
        for event, program, share, voids in _OTHER_HOOKS
        if random.random() < share
    ]


def _save(devices: list[Device], signed_state: delivery.SignedState, now: datetime) -> None:
    teams = membership.ensure(_TEAMS)
    states = []
    for device in devices:
        states += reassessment.agent_states(
            device, reassessment.update_state(device, signed_state, now)
        )
        # They stand still, since nothing will ever check in for them.
        device.reassess_at, device.state_since = None, device.heartbeat.time - timedelta(hours=9)
    fields = [*last_report.FIELDS, *reassessment.FIELDS, "enrolled"]
    Device.objects.bulk_create(
        devices, update_conflicts=True, unique_fields=["id"], update_fields=fields
    )
    Heartbeat.objects.bulk_create(device.heartbeat for device in devices)
    AgentState.objects.bulk_create(states)
    Membership.objects.bulk_create(Membership(device=d, group=teams[d.groups[0]]) for d in devices)
    ForeignHook.objects.bulk_create(
        hook for d in devices if d.report for hook in last_report.foreign_hooks(d, d.report)
    )
    Period.objects.bulk_create(
        Period(device=d, start=d.enrolled, releases=d.releases, state=d.state, cause=d.cause)
        for d in devices
    )
