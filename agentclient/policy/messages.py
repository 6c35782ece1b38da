"""The wire contract of /device/v1/.

Bodies are JSON, times are Unix seconds, and both sides ignore unknown fields, so a later field
needs a default. Every route but `enroll` takes `Authorization: Bearer <credential>`. A refusal's
body is a `Refusal`; 429 and 503 carry Retry-After.

    POST enroll            Enrollment -> Enrolled
    POST check-in          CheckIn -> CheckInAnswer
    GET  targets/<digest>  the index, or one of the device's releases or questions, by SHA-256
    POST events            Batch (may be gzipped) -> Receipt
    POST tools             ToolList -> no body; only when a check-in's answer asks for it
    POST requests          ExemptionRequest -> RequestOutcome
    POST answers           QuestionAnswer -> no body
"""

import hashlib
from typing import Annotated, Literal, TypeAlias

import msgspec

from agentclient.policy.release import OS, Channel, RuleAction

MAX_BATCH_EVENTS = 1_000
MAX_BATCH_BYTES = 10 * 1024 * 1024
# A request's `other_rules` block the same action as its `rule`. The outcome repeats those that it
# covers, so an older server, which drops the field, is seen to cover none.
MAX_OTHER_RULES = 20
# With these, the longest event stays under the 64 KiB that every server takes.
MAX_OTHER_MATCHES = 100
MAX_EXEMPTION_USES = 20  # in one `Counts`
# The feature of a client that reports the uses of exemptions.
COUNTS_EXEMPTIONS = "count:exemptions"
# The feature of a client that knows the setting `collect_tools`.
LISTS_TOOLS = "list:tools"
MAX_TOOLS = 1_000  # in one `ToolList`
MAX_TOOL_TEXT = 200  # characters in a tool's name, identity or version
MAX_CALLED_SERVERS = 50  # in one `Counts`
MAX_ACTIONS = 10**8  # in one `QuestionAnswer`

Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=MAX_ACTIONS)]
Time: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=2**34)]
Scope: TypeAlias = Literal["system", "user", "plugin"]
ToolKind: TypeAlias = Literal["mcp", "skill", "plugin", "agent"]


class Message(msgspec.Struct, kw_only=True, omit_defaults=True):
    pass


class Refusal(Message, kw_only=True):
    code: str
    detail: str


class Identity(Message, kw_only=True):
    hostname: str
    os: OS
    os_version: str = ""
    serial: str = ""
    hardware_uuid: str = ""


class Enrollment(Message, kw_only=True):
    token: str
    identity: Identity
    client_version: str
    groups: list[str] = []
    scope: Scope = "system"


class Enrolled(Message, kw_only=True):
    device: str
    credential: str
    # HMAC-SHA256 with it turns an account name into a pseudonym.
    pseudonym_key: Annotated[str, msgspec.Meta(pattern=r"^([0-9a-fA-F]{2})*$")]
    root: str  # 1.root.json, which the client checks against `root_sha256`
    ephemeral: bool = False  # as its token says


class Problem(Message, kw_only=True):
    code: str  # stable, such as "release-refused" or "system-file-unwritable"
    detail: str
    failing: bool = False  # otherwise a warning
    agent: str = ""  # the only one that it concerns


class HeldRelease(Message, kw_only=True):
    name: str
    number: int
    digest: str


class LayerReport(Message, kw_only=True):
    layer: Literal["system", "user", "project", "plugin"]
    state: Literal["written", "pending", "skipped", "failed"]
    files: int = 0
    detail: str = ""  # names no user and no repository


class AgentReport(Message, kw_only=True):
    name: str  # as in the registry of agents
    found: bool = False
    layers: list[LayerReport] = []
    self_test: Literal["passed", "failed", "skipped"] = "skipped"
    last_called: int = 0  # by the agent itself, to the hour; self-tests do not count
    repairs: int = 0  # of our entries, in the last 24 hours


class ForeignHook(Message, kw_only=True):
    """Someone else's entry. Its command line can hold keys, so only a digest leaves the device."""

    agent: str
    layer: str
    event: str
    program: str
    digest: str
    voids_file: bool = False


class Tool(msgspec.Struct, kw_only=True, omit_defaults=True, frozen=True, order=True):
    """An agent, or something that it is set up with. It holds no argument, path or content."""

    kind: str  # a `ToolKind`. A server passes over the kinds of later clients.
    name: str
    agent: str
    identity: str = ""  # a remote server's host, or a local one's package or program
    version: str = ""
    digest: str = ""  # SHA-256 in hex, of nothing that may be secret


class ToolList(Message, kw_only=True):
    """All of a device's tools. It is too long for every check-in, which carries its digest."""

    tools: list[Tool] = []  # sorted, and each once
    omitted: int = 0  # that the list had no room for

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()


class Report(Message, kw_only=True):
    """The device's state. It changes only when something happened, so the server can skip it."""

    identity: Identity
    client_version: str
    features: list[str] = []
    scope: Scope = "system"
    groups: list[str] = []  # from the client's configuration
    releases: list[HeldRelease] = []
    index: str = ""  # digest of the index in force
    agents: list[AgentReport] = []
    problems: list[Problem] = []
    foreign_hooks: list[ForeignHook] = []
    foreign_hooks_omitted: int = 0  # that the list had no room for
    tools_digest: str = ""  # of its `ToolList`; empty while `collect_tools` is off
    paused_until: int = 0
    pause_reason: str = ""
    uncovered_wsl: list[str] = []
    uninstalled: bool = False


class CheckIn(Message, kw_only=True):
    versions: dict[str, int]  # of the trusted metadata, by role
    report: Report
    # Counts this credential's check-ins, and is saved before sending. Two machines that share one
    # state repeat a number, which gives a clone away. Zero makes no claim.
    counter: int = 0
    takes_targets: bool = False  # whether the client reads an answer's `targets`


class RequestOutcome(Message, kw_only=True):
    reference: str
    rule: str
    other_rules: list[str] = []
    state: Literal["waiting", "granted", "refused"]
    note: str = ""
    expires: int = 0


class CheckInAnswer(Message, kw_only=True):
    next_check_in: int  # seconds from now
    server_time: int
    # Only what is newer than the device's: "<n>.root.json", "timestamp.json", "snapshot.json"
    # and "targets.json".
    metadata: dict[str, str] = {}
    groups: list[str] = []
    channels: dict[str, Channel] = {}  # a set that is absent is on stable
    requests: list[RequestOutcome] = []
    # For a clone: the record and credential that are its own from now on.
    reissued: Enrolled | None = None
    # The server holds another list than the one that the report's `tools_digest` names.
    wants_tools: bool = False
    # A new index and new releases, as far as they are small: by SHA-256, and packed with zlib.
    # They spare downloads, and are verified as those are.
    targets: dict[str, bytes] = {}


class Match(Message, kw_only=True):
    """What one rule said of an action. A stricter rule may have decided it."""

    rule: str
    verdict: RuleAction
    enforced: bool
    severity: str
    release: str  # digest


class Finding(Message, kw_only=True, tag="finding", tag_field="kind"):
    """An action that rules matched, named for the strictest of them."""

    time: int
    rule: str
    verdict: RuleAction
    enforced: bool
    severity: str
    agent: str
    release: str  # digest
    user: str  # pseudonym
    reference: str = ""
    subject: str = ""  # the redacted command or path, at the `commands` level only
    other_matches: list[Match] | None = None  # None from a client that does not report them
    omitted_matches: int = 0  # that the list had no room for
    # The reference of this action's finding, if that was sent before this hook was read.
    amends: str = ""
    # The developer answered its asks with `policyhub-agent allow`, under the same `reference`.
    allowed_once: bool = False
    # Of an MCP call, and only under the setting `collect_tools`.
    mcp_server: str = ""
    mcp_tool: str = ""


class ExemptionUse(Message, kw_only=True):
    exemption: str  # its id
    rule: str  # or hook
    count: int  # of actions, or of a hook's skipped runs
    last: int


class Counts(Message, kw_only=True, tag="counts", tag_field="kind"):
    """Increments to one day's totals.

    It also carries what an older server must pass over, since that server would take a `Finding`
    for another action, and report a new kind of event as unreadable.
    """

    time: int
    day: str  # ISO date, UTC
    agent: str
    actions: int = 0
    errors: int = 0
    latency: dict[str, int] = {}  # calls by bucket: an upper bound in milliseconds, or "inf"
    exemptions: list[ExemptionUse] = []
    mcp_calls: dict[str, int] = {}  # by the server's name in its `Tool`, under `collect_tools`
    amendment: Finding | None = None  # one that is no stricter than the finding that it `amends`


class HookFailure(Message, kw_only=True, tag="hook-failure", tag_field="kind"):
    time: int
    hook: str
    release: str
    outcome: str  # such as "exit 1", "timeout" or "missing"


class Tamper(Message, kw_only=True, tag="tamper", tag_field="kind"):
    time: int
    agent: str
    layer: str
    change: str  # such as "deleted", "changed" or "set-aside"


class Signal(Message, kw_only=True, tag="signal", tag_field="kind"):
    """Something that supervision noticed, with none of its content."""

    time: int
    agent: str
    signal: str
    outcome: str


class Gap(Message, kw_only=True, tag="gap", tag_field="kind"):
    time: int
    dropped: int
    cause: str


Event: TypeAlias = Finding | Counts | HookFailure | Tamper | Signal | Gap


class Link(Message, kw_only=True):
    seq: int  # from 1 in each epoch
    # An Event as JSON text. It is hashed as sent, and read apart from its batch, so that one bad
    # or newer event cannot spoil the rest.
    body: str
    previous: str  # the hash before this one; empty for the first
    hash: str


class Batch(Message, kw_only=True):
    name: str
    epoch: str  # new whenever the ledger starts afresh
    links: list[Link]


class Receipt(Message, kw_only=True):
    name: str
    stored: int = 0
    set_aside: int = 0


class ExemptionRequest(Message, kw_only=True):
    reference: str
    rule: str
    other_rules: list[str] = []
    reason: str
    user: str  # pseudonym
    command: str = ""  # only if the developer chose to attach it
    type: str = ""  # of the attached action: shell, read, write, delete, fetch, mcp and so on


class RuleCount(Message, kw_only=True):
    """How many recorded actions one rule of a question matches."""

    rule: str
    actions: Count = 0
    new: Count = 0  # of those, the ones that the policy of the time let pass
    unknown: Count = 0  # others, which it may have matched
    first: Time = 0  # these two only for a hunt
    last: Time = 0

    def fits(self, total: int) -> bool:
        """Whether these counts can be so among this many actions."""
        return self.new <= self.actions and self.actions + self.unknown <= total


class QuestionAnswer(Message, kw_only=True):
    """The counts of all of a device's users together, or else why there are none yet."""

    question: str  # its digest
    deferred: str = ""  # "rule-limit" or "unreadable". The answer follows when that has passed.
    actions: Count = 0  # in the question's period
    days: Count = 0  # of that period, which the history reaches into
    unread_users: Count = 0  # whose history could not be read, and is left out
    rules: list[RuleCount] = []  # those with a count above zero


class Bundle(Message, kw_only=True):
    """A file that stands in for the server, for a machine with no network."""

    format: int
    metadata: dict[str, str]  # as in CheckInAnswer, with every root from the first
    targets: dict[str, str]  # the index and the releases, by SHA-256
    groups: list[str] = []


def link_hash(epoch: str, seq: int, previous: str, body: str) -> str:
    return hashlib.sha256(f"{epoch}\n{seq}\n{previous}\n{body}".encode()).hexdigest()
