"""What an agent's `protocol` module provides: a payload in, an answer out, and its hook points.

The gate imports these modules, so they keep to built-in modules and plain classes.
"""

from __future__ import annotations

from agentclient.engine.action import Action, File, Mcp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any, Literal, Protocol

    from agentclient.agents.intent import Intent
    from agentclient.policy.release import OS

    Payload = Mapping[str, Any]
    # tested: run in our tests. seen: in someone's reported live run. documented: by the vendor.
    # reported: second-hand.
    Evidence = Literal["tested", "seen", "documented", "reported"]
    # `before` and `after` a tool; `other` is an event that the gate has nothing to say to.
    Moment = Literal["start", "prompt", "before", "after", "stop", "other"]

    class Agent(Protocol):
        NAME: str
        TITLE: str
        POINTS: dict[str, Point]  # by event
        # Why a rule is best-effort here even where a deny blocks, by `kind` or `kind.field`.
        CAVEATS: dict[str, str]
        TOOLS: dict[str, str]  # Cursor's name for each of its tools that does the same
        # By Cursor's event, where it has the like. `counterparts` derives the narrower events.
        COUNTERPARTS: dict[str, Point]
        # By Cursor's event or tool, what a hook on it misses in this agent.
        BLIND_SPOTS: dict[str, str]
        QUIRKS: Quirks

        def read(self, payload: Payload, os: OS) -> Call:
            """Parse any JSON object. A part that it needs and lacks is the call's `fault`."""

        def write(self, call: Call, answer: Answer) -> dict[str, Any]:
            """The answer in the agent's own format.

            The answer holds only what the call's point can do. The point may be `UNKNOWN`.
            """

        def payloads(self, intent: Intent) -> list[dict[str, Any]]:
            """What it sends to each hook that judges or advises on this, in order.

            Empty where it has no tool for the purpose.
            """


class Quirks:
    """Where an agent needs special treatment. Most need none of it."""

    def __init__(
        self,
        *,
        loses_quick_answers: bool = False,
        shell_edits_files: bool = False,
        mcp_names_lose_hyphens: bool = False,
        subagent_types: Mapping[str, str] | None = None,
        printed_field: str = "",
        mcp_blocks_field: str = "",
        reply_field: str = "last_assistant_message",
    ) -> None:
        # It can lose the output of a hook that exits at once, so the relay lingers.
        self.loses_quick_answers = loses_quick_answers
        # The rest is for running a hook that was written for Cursor.
        self.shell_edits_files = shell_edits_files  # so a hook on writes must see commands too
        self.mcp_names_lose_hyphens = mcp_names_lose_hyphens  # it gives `_` in their place
        # Cursor's name for each of its own subagents, by `type_key` of its name for it.
        self.subagent_types = subagent_types or {}
        # In `tool_response`: what a command printed, where the model is given more than that,
        self.printed_field = printed_field
        self.mcp_blocks_field = mcp_blocks_field  # and an MCP tool's result, if not in `content`
        self.reply_field = reply_field  # in a payload at `stop`: what the model said last


class Capability:
    """Something that a hook point can do, and how we know."""

    __slots__ = ("caveat", "evidence", "version")

    def __init__(self, evidence: Evidence, version: str = "", *, caveat: str = "") -> None:
        self.evidence = evidence
        self.version = version  # of the agent
        self.caveat = caveat  # when it is known not to work; caps the grade at best-effort


class Point:
    """One of an agent's hook events. A capability that it lacks is None."""

    __slots__ = (
        "ask", "block", "carries", "context", "event", "fails", "judges", "moment", "rewrite",
    )  # fmt: skip

    def __init__(
        self,
        event: str,
        moment: Moment,
        *,
        judges: tuple[str, ...] = (),
        block: Capability | None = None,
        ask: Capability | None = None,
        rewrite: Capability | None = None,
        context: Capability | None = None,
        carries: tuple[str, ...] = (),
        fails: str = "open",
    ) -> None:
        self.event = event
        self.moment = moment
        # The parts of an action that are judged here, as `engine.action` names them.
        self.judges = judges
        self.block = block
        self.ask = ask
        self.rewrite = rewrite
        self.context = context  # at `stop`, a follow-up turn
        self.carries = carries  # the values of a context's `at` that are delivered here
        self.fails = fails  # what the agent does when the hook itself cannot run


# For an event that the agent's module does not know, or a payload too broken to name one.
UNKNOWN = Point("", "other")
# A key that no agent sends, by which a self-test marks its payload.
SELF_TEST = "policyhub_self_test"
# The tool that `mcp` rules see when a server's resource is read: the protocol's name for that.
RESOURCE_TOOL = "resources/read"


class Call:
    """One hook call, in terms that all agents share."""

    __slots__ = (
        "action", "agent", "call_id", "conversation", "cwd", "edits", "failed", "fault",
        "fires_several", "interrupted", "is_unattended", "local", "loop_count", "output", "payload",
        "point", "provisional", "roots", "server_tables", "shows_rewrite", "tokens", "turn",
    )  # fmt: skip

    def __init__(self, agent: str, point: Point, payload: Payload) -> None:
        self.agent = agent  # who made the call, which for a borrowed hook format is not the format
        self.point = point
        self.payload = payload
        self.action = Action()  # after a tool, the action that it was
        self.fault = ""  # why the action cannot be judged
        self.cwd = ""
        self.roots: list[str] = []
        self.conversation = ""
        self.turn = ""
        self.call_id = ""  # the same for every hook of one tool call
        # One tool call passes several events in turn, which are not all told the same.
        self.fires_several = False
        # Finds out whether the agent runs with nobody to put an ask to, and so may refuse it.
        self.is_unattended: Callable[[], bool] | None = None
        # Another hook follows that can ask, so an ask is left to it and not turned into a deny.
        self.provisional = False
        # The later hooks of this tool call are given the command as it was rewritten.
        self.shows_rewrite = False
        # Where the agent gives only an MCP server's name: the tables of its settings that could
        # define it. Their files are read as they are iterated.
        self.server_tables: Iterable[dict[str, Any]] | None = None
        # Turns a system file's path, as the device spells it, into one that can be opened here.
        self.local: Callable[[str], str] = str
        # After a tool:
        self.failed: bool | None = None  # None if the agent does not say
        self.output = ""  # or the error
        self.edits: list[tuple[str, str]] = []  # old and new text, where a write is a replacement
        # After a tool, or at `stop`: the user, a hook or an error ended it, not the work itself.
        self.interrupted = False
        # At `stop`:
        self.loop_count = 0  # follow-ups that hooks have already caused
        self.tokens = 0  # that the turn used

    def require(self, source: Payload, *keys: str) -> str:
        """The first of these fields that is text. If none is, the call has a fault."""
        for key in keys:
            if isinstance(value := source.get(key), str):
                return value
        self.fault = f"the payload has no text in {keys[0]}"
        return ""


class Answer:
    """What a hook call is told, in terms that all agents share."""

    __slots__ = ("command", "context", "message", "output", "permission", "tool_input")

    def __init__(self, permission: str = "allow", message: str = "") -> None:
        self.permission = permission  # deny, ask, or allow, which only means no objection
        self.message = message
        self.command: str | None = None  # to run instead
        self.context = ""  # for the model; at `stop`, a follow-up turn
        # Only from a script that was written for Cursor, to another agent:
        self.tool_input: dict[str, Any] | None = None  # for the tool to get instead
        self.output: object = None  # for the model to get instead of an MCP tool's result

    @property
    def is_silent(self) -> bool:
        return self.permission == "allow" and self.command is None and not self.context


def tool_action(tool: str, cursors: Mapping[str, str]) -> Action:
    """An action of this tool. `cursors` gives Cursor's name for a tool."""
    return Action(*dict.fromkeys((tool, cursors.get(tool, tool))))


def read_resource(action: Action, server: str | None, uri: str) -> None:
    """Make the action the reading of an MCP server's resource, which may be a local file."""
    action.mcp = Mcp(RESOURCE_TOOL, {"uri": uri}, server)
    if uri.lower().startswith("file://"):
        from urllib.parse import unquote

        action.files.append(File("read", "/" + unquote(uri[7:]).partition("/")[2]))


def text(source: Payload, *keys: str) -> str:
    """The first of these fields that holds some text, or nothing."""
    return next((v for key in keys if isinstance(v := source.get(key), str) and v), "")


def count(source: Payload, key: str) -> int:
    value = source.get(key)
    return value if type(value) is int and 0 < value < 2**53 else 0


def items(source: Payload, key: str) -> list[Any]:
    value = source.get(key)
    return value if isinstance(value, list) else []


def parsed(value: object) -> Any:
    """The value itself, or what it holds if it is JSON in a string."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        from agentclient import lightjson

        try:
            return lightjson.loads(value)
        except ValueError:
            return value
    return value


def mapping(source: Payload, key: str) -> dict[str, Any]:
    value = parsed(source.get(key))
    return value if isinstance(value, dict) else {}
