"""The signed documents, and the policy that a device assembles from them.

They are plain JSON. These types only describe it, so that the gate can use a policy without
paying for a validation library: import them under TYPE_CHECKING on that path.
"""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

OS: TypeAlias = Literal["linux", "macos", "windows"]
Layer: TypeAlias = Literal["enterprise", "team", "project", "user"]
Channel: TypeAlias = Literal["stable", "candidate"]
RuleAction: TypeAlias = Literal["deny", "ask", "rewrite", "record"]
QuestionKind: TypeAlias = Literal["backtest", "hunt"]
Severity: TypeAlias = Literal["low", "medium", "high", "critical"]

# A kind's fields under their documented names. Every value is a list ("any of"), and a shell
# matcher's `args` is a list of such lists. Conditions private to the packs sit under `when`, a map
# from a condition's name to its JSON argument.
Matcher: TypeAlias = dict[str, Any]


class Rewrite(TypedDict):
    add_flags: list[str]
    remove_flags: list[str]


class Rule(TypedDict):
    id: str  # in full: set/id or set/pack.id
    kind: str  # one of `engine.kinds.names()`
    match: Matcher
    unless: list[Matcher]
    action: RuleAction
    message: str
    severity: Severity
    rewrite: NotRequired[Rewrite]


class Context(TypedDict):
    id: str
    at: Literal["always", "start", "prompt", "read", "subagent", "stop"]
    text: str
    when: NotRequired[str]
    paths: NotRequired[list[str]]
    types: NotRequired[list[str]]


class Hook(TypedDict):
    id: str  # in full, and unique in the release
    kind: Literal["verbatim", "script", "run"]
    os: list[OS]  # empty means all
    # Cursor's own keys, as written: timeout, matcher, failClosed, loop_limit and, for a verbatim
    # entry, command or type, prompt and model.
    options: dict[str, Any]
    agents: NotRequired[list[str]]  # their names, or `all`; Cursor alone without it
    script: NotRequired[str]
    args: NotRequired[list[str]]
    interpreter: NotRequired[list[str]]
    run: NotRequired[list[str]]
    paths: NotRequired[list[str]]
    on_failure: NotRequired[Literal["record", "deny", "ask"]]
    if_missing: NotRequired[Literal["ignore", "record", "deny", "ask"]]
    message: NotRequired[str]


class Devices(TypedDict):
    """Which devices a release is for. An empty list sets no condition."""

    groups: list[str]
    except_groups: list[str]
    os: list[OS]


class Supervision(TypedDict):
    signals: list[Literal["loops", "drift"]]
    areas: dict[str, list[str]]  # an area's name, and the path globs that belong to it
    follow_up: bool


class AgentSettings(TypedDict, total=False):
    bypass_permissions: bool
    only_listed_mcp_servers: bool
    claude_organization: str
    codex_workspaces: list[str]


class McpServer(TypedDict, total=False):
    """A remote server has a `url`. A local one has a `command` and `args`."""

    url: str
    command: str
    args: list[str]


class Release(TypedDict):
    format: int
    name: str
    number: int
    layer: Layer
    mode: Literal["enforce", "monitor"]
    description: str
    contact: str
    requires: list[str]
    devices: Devices
    repos: list[str]
    except_repos: list[str]
    rules: list[Rule]
    context: list[Context]
    hooks: dict[str, list[Hook]]  # by Cursor event
    scripts: dict[str, str]
    supervision: NotRequired[Supervision]
    agent_settings: NotRequired[AgentSettings]
    mcp_servers: NotRequired[dict[str, McpServer]]  # by name
    skills: NotRequired[dict[str, dict[str, str]]]  # by name, each file's path and text
    packs: NotRequired[dict[str, int]]  # the versions above 1, by pack; only the server reads it


class Settings(TypedDict):
    telemetry: Literal["findings", "commands"]
    telemetry_groups: list[str]  # limits the `commands` level; empty means all devices
    on_error: Literal["deny", "allow"]
    fail_closed: bool
    linger_ms: int
    agents: list[str]  # which clients that wire only the agents that they find wire as well
    except_agents: NotRequired[list[str]]
    extra_events: list[str]
    collect_tools: NotRequired[bool]  # off if absent
    questions: NotRequired[str]  # off, as if absent; backtests; or hunts, which allows both


class Exemption(TypedDict):
    id: str
    rule: str  # a rule's or a hook's full id
    expires: int  # Unix seconds
    device: NotRequired[str]
    group: NotRequired[str]
    repo: NotRequired[str]


class NarrowedExemption(Exemption):
    """Lifts a rule only for what the matcher would excuse as one more `unless`.

    These have a key of their own in the index and the policy, which is left out while there are
    none. Among the other exemptions, an older client would take one for the whole rule.
    """

    kind: str  # of the matcher. It lifts nothing of a rule of another kind.
    matcher: Matcher
    requires: list[str]  # a client that lacks one of these features ignores it


class Pointer(TypedDict):
    digest: str  # SHA-256 of the release's bytes, in hex
    number: int
    devices: Devices


class LiveSet(TypedDict):
    stable: Pointer | None  # None while a new set's first release is still rolling out
    candidate: Pointer | None


class Period(TypedDict):
    """The time that a question is about, and when it ends. All are Unix seconds."""

    since: int
    until: int
    expires: int


class Question(Period):
    """Rules for a device to put to its recorded actions."""

    format: int
    id: int
    kind: QuestionKind
    name: str  # of the set that has the rules
    requires: list[str]
    devices: Devices
    repos: list[str]
    except_repos: list[str]
    rules: list[Rule]


class QuestionPointer(TypedDict):
    """What a device needs to tell whether to fetch a question. Every device can read this much."""

    digest: str
    devices: Devices
    requires: list[str]
    expires: int


class Index(TypedDict):
    format: int
    sets: dict[str, LiveSet]
    settings: Settings
    exemptions: list[Exemption]
    narrowed_exemptions: NotRequired[list[NarrowedExemption]]
    questions: NotRequired[list[QuestionPointer]]  # left out while there are none


class Policy(TypedDict):
    """What one device enforces."""

    format: int
    os: OS
    sets: list[Release]  # in rank order
    digests: dict[str, str]  # by set name
    settings: Settings  # with `telemetry` resolved for this device
    exemptions: list[Exemption]  # those for this device, its groups, or a repository
    narrowed_exemptions: NotRequired[list[NarrowedExemption]]  # likewise


def collects_tools(policy: Policy | None) -> bool:
    return policy is not None and policy["settings"].get("collect_tools", False)
