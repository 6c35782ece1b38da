"""A policy arranged so that an action meets only the few rules that could match it.

Its data is plain enough for `marshal`. Each rule stays packed until something needs it, so the
cost of loading hardly grows with the policy.
"""

from __future__ import annotations

import marshal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NotRequired, TypedDict

    from agentclient.engine.regexes import Scanner
    from agentclient.policy.release import (
        OS,
        Context,
        Exemption,
        Hook,
        Layer,
        Matcher,
        McpServer,
        NarrowedExemption,
        Rule,
        Settings,
        Supervision,
    )

    class Origin(TypedDict):
        """The release that a rule, a context or a hook came from."""

        name: str
        number: int
        digest: str
        layer: Layer
        mode: str
        contact: str
        repos: list[str]
        except_repos: list[str]
        supervision: NotRequired[Supervision]

    class CompiledData(TypedDict):
        os: OS
        settings: Settings
        origins: list[Origin]
        rules: list[bytes]  # each an origin's number and a rule, packed
        # By topic, packed pairs of a key and a rule's number. The key is a regex for the topics
        # that are scanned, and otherwise a text that whatever the rule matches must hold.
        index: dict[str, bytes]
        enforcing: dict[str, list[int]]  # by topic, the origins with a rule that can stop an action
        context: list[tuple[int, Context]]
        hooks: dict[str, tuple[int, str, Hook]]  # by id: its origin, its event and itself
        mcp_servers: dict[str, McpServer]  # those of the agent setup
        exemptions: dict[str, list[Exemption]]  # by rule or hook
        narrowed: dict[int, bytes]  # by a rule's number, its narrowed exemptions, packed


class Compiled:
    """A policy ready for deciding: its rules by number, and an index of them by topic."""

    def __init__(self, data: CompiledData) -> None:
        self.data = data
        self.os = data["os"]
        self.settings = data["settings"]
        self.origins = data["origins"]
        self._rules: dict[int, tuple[Origin, Rule]] = {}
        self._narrowed: dict[int, list[NarrowedExemption]] = {}
        self._topics: dict[str, list[tuple[str, int]]] = {}
        self._scanners: dict[str, Scanner] = {}
        # What `kinds.file` has found out about the latest paths.
        self.known_paths: dict[tuple[str, str, bool, str], list[tuple[int, list[Matcher]]]] = {}

    def rule(self, number: int) -> tuple[Origin, Rule]:
        if number not in self._rules:
            origin, rule = marshal.loads(self.data["rules"][number])
            self._rules[number] = self.origins[origin], rule
        return self._rules[number]

    def narrowed(self, number: int) -> list[NarrowedExemption]:
        """The narrowed exemptions that fit this rule, wherever and until whenever they hold."""
        if number not in self.data["narrowed"]:
            return []
        if number not in self._narrowed:
            self._narrowed[number] = marshal.loads(self.data["narrowed"][number])
        return self._narrowed[number]

    def has(self, topic: str) -> bool:
        """Whether any rule is indexed under this topic. `kinds.TOPICS` lists the main ones."""
        return topic in self.data["index"]

    def index_keys(self, topic: str) -> list[tuple[str, int]]:
        if not self.has(topic):
            return []
        if topic not in self._topics:
            self._topics[topic] = marshal.loads(self.data["index"][topic])
        return self._topics[topic]

    def candidates(self, topic: str, text: str) -> set[int]:
        """The rules of a topic that could match this text."""
        text = text.lower()
        return {number for key, number in self.index_keys(topic) if key in text}

    def scan(self, topic: str, text: str) -> set[int]:
        """The rules of a topic with a regex that the text matches, found in one pass."""
        keys = self.index_keys(topic)
        if not keys:
            return set()
        if topic not in self._scanners:
            from agentclient.engine.regexes import Scanner

            self._scanners[topic] = Scanner([regex for regex, _ in keys])
        return {keys[position][1] for position in self._scanners[topic].matching(text)}
