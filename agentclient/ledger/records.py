"""What hooks write to the spool. Import these under TYPE_CHECKING on the gate's path.

A record stays on the laptop, readable by its user alone. Only what `ledger.intake` derives from
it is uploaded. No field may hold a prompt or a file's contents.
"""

from typing import Literal, NotRequired, TypeAlias, TypedDict

from agentclient.policy.release import RuleAction


class MatchRecord(TypedDict):
    """A rule that matched. An action's strictest becomes its finding."""

    rule: str
    verdict: RuleAction
    enforced: bool
    severity: str
    release: str  # digest


class ReplayRecord(TypedDict, total=False):
    """What else it takes to judge an action again, by other rules. Empty fields are left out."""

    too_large: bool  # so that all the rest is left out
    home: str
    cwd: str  # if the agent said
    tools: list[str]
    dialect: str
    command: str  # where the subject is cut short: the line without its long texts
    ran_script: bool  # one that the gate followed, since it differed from the last commit
    # Each file's access, path and glob, and whether it is recursive, is given text, is replaced.
    files: list[tuple[str, str, str, bool, bool, bool]]
    urls: list[str]
    mcp: tuple[str | None, str, str]  # its server's name, address and launch line
    other_subagents: list[str]
    model: str
    email_domain: str
    repositories: list["RepositoryRecord"]
    no_repository: list[str]  # the paths that were found to lie in none
    links: dict[str, str]  # where paths led


class RepositoryRecord(TypedDict):
    top: str
    branch: str
    urls: dict[str, list[str]]
    # These only where they do not follow from `urls`.
    push_urls: NotRequired[dict[str, list[str]]]
    push_default: NotRequired[str]
    written_urls: NotRequired[list[str]]
    doubt: NotRequired[bool]


class CallRecord(TypedDict):
    """One call of the gate by an agent. A self-test writes none."""

    kind: Literal["call"]
    agent: str
    point: str  # the agent's own name for the event
    ms: NotRequired[float]  # until the answer
    error: NotRequired[str]  # why the gate could not judge, with nothing from the payload
    workspaces: NotRequired[list[str]]
    conversation: NotRequired[str]
    tokens: NotRequired[int]  # that the turn used, where the agent says
    # The rest is for a call that judged an action. Calls with the same `action`, a digest of what
    # every hook of one action has in common, count once unless their `call_id`s differ.
    action: NotRequired[str]
    call_id: NotRequired[str]
    type: NotRequired[str]  # shell, read, write, mcp, prompt and so on
    subject: NotRequired[str]  # the command, path, URL or tool name
    mcp_server: NotRequired[str]  # as the agent spells it, if this hook is told
    mcp_tool: NotRequired[str]
    verdict: NotRequired[str]  # what the agent was told: allow, deny, ask or rewrite
    reference: NotRequired[str]
    allowable: NotRequired[bool]  # only asks denied it, and its question waits for `allow`
    allowed_once: NotRequired[bool]  # a pass lifted its asks; `reference` is the one that got it
    # Each rule behind a deny or an ask, first the one that the answer names; else the finding.
    matches: NotRequired[list[MatchRecord]]
    other_matches: NotRequired[list[MatchRecord]]  # the rest, which `request` does not ask to lift
    omitted_matches: NotRequired[int]  # that the list had no room for
    exemptions: NotRequired[dict[str, str]]  # the rule that each lifted, by its id
    omitted_exemptions: NotRequired[int]
    replay: NotRequired[ReplayRecord]  # not from a signed hook, or a client before 0.4


class HookRecord(TypedDict):
    """How a `script` or `run` hook ended."""

    kind: Literal["hook"]
    hook: str
    release: str
    outcome: str  # "ok", or a failure such as "exit 1", "timeout" or "missing"
    # Only if it was skipped: as in `CallRecord`.
    agent: NotRequired[str]
    exemptions: NotRequired[dict[str, str]]


class SignalRecord(TypedDict):
    """A signal from supervision."""

    kind: Literal["signal"]
    agent: str
    signal: str
    outcome: str
    conversation: NotRequired[str]
    detail: NotRequired[str]  # shown by `log`, never uploaded


class RequestRecord(TypedDict):
    """A developer's request for an exemption, which the service sends for them."""

    kind: Literal["request"]
    reference: str
    rule: str
    other_rules: list[str]
    reason: str
    subject: str  # empty unless they chose to attach the command
    type: NotRequired[str]  # of that action


class DroppedRecord(TypedDict):
    """The spool's own note that its quota cost it a segment."""

    kind: Literal["dropped"]
    segment: str  # empty, except in the first release's notes
    records: int


Record: TypeAlias = CallRecord | HookRecord | SignalRecord | RequestRecord | DroppedRecord
