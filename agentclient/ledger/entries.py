"""A spooled record as it is read back, with every field checked."""

from typing import Annotated, Literal

import msgspec

from agentclient.ledger.calls import MAX_LISTED
from agentclient.policy import messages

Name = Annotated[str, msgspec.Meta(max_length=300)]
Omitted = Annotated[int, msgspec.Meta(ge=0, le=10**6)]


class EntryMatch(messages.Match, kw_only=True):
    rule: Name
    severity: Name
    release: Name


class Entry(msgspec.Struct, kw_only=True, omit_defaults=True):
    """Any record of `ledger.records`, as it is read back from a spool."""

    id: Name
    time: Annotated[float, msgspec.Meta(ge=0, le=2**34)]
    kind: Literal["call", "hook", "signal", "request", "dropped"]
    agent: Name = ""
    point: Name = ""
    ms: Annotated[float, msgspec.Meta(ge=0, le=2**34)] | None = None
    error: str = ""
    workspaces: list[str] = []
    conversation: str = ""
    tokens: Annotated[int, msgspec.Meta(ge=0, le=2**60)] = 0
    action: str = ""
    call_id: str = ""
    type: Name = ""
    subject: str = ""
    mcp_server: Name = ""
    mcp_tool: Name = ""
    verdict: Name = ""
    reference: Name = ""
    allowable: bool = False
    allowed_once: bool = False
    matches: list[EntryMatch] = []
    other_matches: list[EntryMatch] = []
    omitted_matches: Omitted = 0
    exemptions: Annotated[dict[Name, Name], msgspec.Meta(max_length=MAX_LISTED)] = {}
    omitted_exemptions: Omitted = 0
    replay: msgspec.Raw = msgspec.Raw()  # Only its own user's replay reads it.
    hook: Name = ""
    release: Name = ""
    outcome: Name = ""
    signal: Name = ""
    detail: str = ""
    rule: Name = ""
    other_rules: list[Name] = []
    reason: str = ""
    segment: Name = ""
    records: Annotated[int, msgspec.Meta(ge=0, le=2**31)] = 0
