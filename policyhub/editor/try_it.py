"""Try it: a device's verdicts and files, worked out by the client's own code."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from django.utils import timezone

from agentclient import examples
from agentclient.agents import registry
from agentclient.agents.cursor.wiring import exempt_repos
from agentclient.agents.entries import GATE, HookEntry, by_event, sets_of
from agentclient.agents.wiring import Launcher, wirings
from agentclient.engine import narrowed, scope
from agentclient.engine.scripts import report as script_report
from agentclient.engine.verdict import Hit
from agentclient.hook_files.formats import MARK, FileChanges, actions_of
from agentclient.install import plan
from agentclient.machine import Machine
from agentclient.policy import presence, selection
from agentclient.policy.release import OS, Policy
from agentclient.simulation import Simulation
from policyhub import authoring
from policyhub.authoring.lint.examples import read_example
from policyhub.authoring.problems import quote
from policyhub.editor import setup_preview
from policyhub.errors import Refused
from policyhub.fleet.models import Device, Group
from policyhub.policies import delivery, publishing
from policyhub.policies.models import PolicySet

MAX_FILES = 200
# Where the agents' entries hold what they run.
_RUN_KEYS = ("command", "bash", "powershell", "prompt")


@dataclass
class TryTarget:
    """A real device, or an imagined one."""

    policy: Policy
    groups: Sequence[str]
    agents: list[str]
    device: Device | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class MatchedRule:
    rule: str
    action: str
    effect: str  # decides, outranked, monitor or exempt
    subject: str
    message: str
    set: str
    layer: str
    release: int | None  # None for a draft
    in_script: str  # what matched, where the subject is a script
    exempt_for: list[dict[str, Any]]  # the matchers of the narrowed exemptions that lift it

    @property
    def exempt_for_shown(self) -> list[str]:
        return [narrowed.shown(matcher) for matcher in self.exempt_for]


@dataclass(frozen=True)
class HookAnswer:
    event: str
    answer: dict[str, Any]

    @property
    def text(self) -> str:
        return json.dumps(self.answer, indent=2, ensure_ascii=False)


@dataclass(frozen=True)
class TryResult:
    agent: str
    verdict: str
    rule: str | None
    rewritten: str | None
    matches: list[MatchedRule]
    advice: list[str]
    message: str
    error: str | None
    hooks: list[HookAnswer]
    scripts: list[str]  # those of the action's files that were followed
    notes: list[str]


@dataclass(frozen=True)
class PreviewedEntry:
    event: str
    id: str
    set: str | None  # None for the gate
    value: dict[str, Any]

    @property
    def line(self) -> str:
        """What it runs, or its prompt."""
        action = actions_of(self.value)[0]
        program = next((action[key] for key in _RUN_KEYS if key in action), "")
        return " ".join([program, *action.get("args", ())]).strip()


@dataclass(frozen=True)
class PreviewedFile:
    agent: str
    layer: str
    path: str
    text: str
    entries: list[PreviewedEntry]
    repos: list[str] = field(default_factory=list)
    except_repos: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class PreviewedScript:
    set: str
    name: str
    text: str


def choose_target(
    device: Device | None, os: OS = "linux", groups: Sequence[str] = (), draft: str = ""
) -> TryTarget:
    """The device and its policy. With `draft`, as if that set's draft had been published."""
    if device:
        os, groups = cast(OS, device.os), device.groups
    elif unknown := set(groups) - set(Group.objects.values_list("name", flat=True)):
        raise Refused(f"There is no group {quote(min(unknown))}.", field="groups")
    policy = delivery.current().policy(str(device.pk) if device else "", os, groups)
    wired = [it for it in registry.NAMES if it not in policy["settings"].get("except_agents", ())]
    if device and device.report and device.report.agents:  # An older client wires fewer.
        wired = presence.wired(device.report.agents)
    target = TryTarget(policy, groups, wired, device)
    if device and device.scope != "system":
        target.notes.append("The client here was installed without root, so its paths differ.")
    if draft:
        _with_draft(target, draft)
    target.notes += delivery.drop_unusable(target.policy, device)
    target.notes += setup_preview.notes(target.policy)
    return target


def _with_draft(target: TryTarget, name: str) -> None:
    policy_set = next((it for it in PolicySet.objects.only("name") if it.name == name), None)
    if policy_set is None:
        raise Refused(f"There is no set {quote(name)}.", field="draft")
    report = publishing.lint(policy_set.draft, name)
    if report.release is None:
        raise Refused(f"The draft cannot be tried yet: {report.errors[0]}", field="draft")
    policy = target.policy
    releases = {policy["digests"][it["name"]]: it for it in policy["sets"] if it["name"] != name}
    if selection.selects(report.release["devices"], policy["os"], target.groups):
        releases[hashlib.sha256(authoring.canonical(report.release)).hexdigest()] = report.release
    else:
        target.notes.append(f"The draft of {name} is not for this device's groups or system.")
    merged = selection.assemble(releases, policy["os"])
    policy["sets"], policy["digests"] = merged["sets"], merged["digests"]


def judge(
    target: TryTarget, written: object, remote: str = "", agent: str | None = None
) -> TryResult:
    """What the agent would be told. The action is written like a rule's example."""
    action = ({"remotes": {"origin": _url(remote)}} if remote else {}) | read_example(written)
    if action.get("os", target.policy["os"]) != target.policy["os"]:
        raise Refused("Give the system beside the action, not inside it.", field="action")
    if len(action.get("files", ())) > MAX_FILES:
        raise Refused(f"Describe at most {MAX_FILES} files.", field="action")
    simulation = examples.judge(target.policy, action, agent)
    settled = simulation.strictest
    rule = settled.decisive.rule["id"] if settled.decisive else None
    return TryResult(
        agent=settled.agent.NAME,
        verdict=settled.outcome,
        rule=rule,
        rewritten=simulation.command if settled.outcome in ("rewrite", "ask") else None,
        matches=[_match(hit, hit.rule["id"] == rule) for hit in simulation.hits],
        advice=simulation.advice,
        message=settled.answer.message,
        error=simulation.fault or None,
        hooks=[HookAnswer(it.call.point.event, it.output()) for it in simulation.judgements],
        scripts=script_report.followed(it.verdict for it in simulation.judgements),
        notes=[
            *_why_not_enforced(target, settled.agent.NAME),
            *simulation.remarks,
            *_what_the_client_lacks(target, simulation),
            *script_report.notes(it.place for it in simulation.judgements),
        ],
    )


def _why_not_enforced(target: TryTarget, agent: str) -> Iterator[str]:
    """Why the device itself would not give this verdict now."""
    if agent in registry.NAMES and agent not in target.agents:
        yield f"{registry.load(agent).TITLE} is not wired on this device, so no hook judges it."
    device = target.device
    if device is None:
        return
    if device.report and device.report.uninstalled:
        yield "The client was uninstalled from this device, so nothing is judged there."
    elif not delivery.current().is_current(
        str(device.pk), device.system, device.groups, device.releases
    ):
        yield "This device holds other releases than these, and judges by those for now."
    if device.paused_until and device.paused_until > timezone.now():
        yield "This device is paused, so it applies no verdict for now."


def _what_the_client_lacks(target: TryTarget, simulation: Simulation) -> Iterator[str]:
    """Where the device's client is too old to judge as this server's engine has."""
    if target.device is None or not target.device.features:
        return
    for release in target.policy["sets"]:
        if delivery.is_too_old(target.device, release["requires"]):
            which = f"release {release['number']}" if release["number"] else "the draft"
            yield f"This device's client is too old for {which} of {release['name']}."
    # Scripts and `allow` are no features of their own. They came with narrowed exemptions.
    if delivery.is_too_old(target.device, [narrowed.FEATURE]):
        if any(
            it.verdict.scripts or (it.place and it.place.unfollowed) for it in simulation.judgements
        ):
            yield "This device's client is too old to follow scripts, and judges only the command."
        if simulation.strictest.allowable:
            yield "This device's client is too old for policyhub-agent allow, so the deny stands."


def _url(remote: str) -> str:
    """The remote as an address. People also write one as selectors do: host/path."""
    return remote if ":" in remote else f"https://{remote}"


def _match(hit: Hit, decides: bool) -> MatchedRule:
    enforced = "decides" if decides else "outranked"
    return MatchedRule(
        rule=hit.rule["id"],
        action=hit.action,
        effect="exempt" if hit.exemption else enforced if hit.enforced else "monitor",
        subject=hit.subject.replace("\0", "…"),
        message=f"{hit.rule['message']} {hit.note}".strip(),
        set=hit.origin["name"],
        layer=hit.origin["layer"] if hit.origin["digest"] else "",
        release=hit.origin["number"] or None,
        in_script=hit.in_script.replace("\0", "…"),
        exempt_for=hit.matchers,
    )


def files(target: TryTarget, remote: str = "") -> list[PreviewedFile]:
    """The hook files as written where there was none. `remote` picks the project file."""
    planned = plan.preview(target.policy)
    if remote:
        planned = _for_repository(planned, target.policy, _url(remote))
    cursor = [
        PreviewedFile(
            "cursor", it.layer, it.path, it.text, _entries(it.entries), it.repos, it.except_repos
        )
        for it in planned
        if "cursor" in target.agents
    ]
    return [*cursor, *_other_agents(target)]


def _for_repository(
    planned: list[plan.PlannedFile], policy: Policy, remote: str
) -> list[plan.PlannedFile]:
    """The files, with one project file for the entries of every set that selects the remote."""
    own = [it for it in planned if it.layer == "project"]
    entries = [
        entry
        for it in own
        if scope.selects(it.repos, it.except_repos, [remote])
        for entry in it.entries
        if not _exempt(policy, entry.value[MARK], remote)
    ]
    merged = [own[0]._replace(entries=entries, repos=[], except_repos=[])] if entries else []
    return [it for it in planned if it.layer != "project"] + merged


def _exempt(policy: Policy, hook_id: str, remote: str) -> bool:
    repos = exempt_repos(policy, hook_id)
    return bool(repos) and scope.selects(repos, [], [remote])


def _other_agents(target: TryTarget) -> Iterator[PreviewedFile]:
    policy, os = target.policy, target.policy["os"]
    for wiring in wirings()[1:]:
        if wiring.name in target.agents:
            entries = wiring.entries(policy, Launcher(plan.packaged_launcher(os)))
            form = wiring.format(Machine(os), policy["settings"], True)
            text = form.merge(form.empty, by_event(entries), FileChanges())
            yield PreviewedFile(
                wiring.name, "system", wiring.system_files[os], text, _entries(entries)
            )


def _entries(entries: list[HookEntry]) -> list[PreviewedEntry]:
    return [
        PreviewedEntry(it.event, it.value.get(MARK, GATE), it.source or None, it.value)
        for it in entries
    ]


def scripts(policy: Policy) -> list[PreviewedScript]:
    enforcing = sets_of(policy, *selection.LAYERS)
    return [
        PreviewedScript(it["name"], *script) for it in enforcing for script in it["scripts"].items()
    ]
