"""`decide(policy, action, place)`: the verdict on one action."""

from __future__ import annotations

import time

from agentclient.engine import scope
from agentclient.engine.verdict import Hit, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable

    from agentclient.engine.action import Action
    from agentclient.engine.compiled import Compiled
    from agentclient.engine.path_globs import Anchors
    from agentclient.engine.place import Place
    from agentclient.shell.commands import Command

_MAX_REWRITES = 16


def decide(policy: Compiled, action: Action, place: Place, without: Container[int] = ()) -> Verdict:
    """Raises LimitError for input past a limit. `without` numbers the rules to leave out."""
    hearing = _Hearing(policy, place, without)
    hearing.tool_parts(action)
    text = action.command
    if text is not None:
        text = hearing.line_and_rewrites(text, action.dialect)
    return Verdict(
        [*hearing.hits.values()], None if text == action.command else text, hearing.lifted
    )


def could_stop(policy: Compiled, kinds: Iterable[str], place: Place | None = None) -> bool:
    """Whether an enforcing rule of one of these kinds applies here, or anywhere with no place."""
    ranks = {rank for kind in kinds for rank in policy.data["enforcing"].get(kind, ())}
    return any(place is None or scope.applies(policy.origins[rank], place) for rank in ranks)


class _Hearing:
    """Puts each part of an action to the rules. Modules are imported as the parts turn up."""

    def __init__(self, policy: Compiled, place: Place, without: Container[int]) -> None:
        self.policy = policy
        self.place = place
        self.without = without
        self.now = time.time()
        self.hits: dict[int, Hit] = {}
        self.lifted: dict[str, str] = {}
        self._anchors: Anchors | None = None
        self._seen_files: set[tuple[str, str, bool]] = set()
        self._to_rewrite: dict[int, list[Command]] = {}

    def _hit(self, number: int, subject: str, path: str = "") -> Hit | None:
        """Count the rule if its set applies at this path. Returns the hit unless it is exempt."""
        origin, rule = self.policy.rule(number)
        if number in self.without or not scope.applies(origin, self.place, path):
            return None
        hit = Hit(number, rule, origin, subject)
        hit.exemption = scope.exemption(self.policy, rule["id"], origin, self.place, path, self.now)
        if hit.exemption:
            self.lifted[hit.exemption] = rule["id"]
        if number not in self.hits or (self.hits[number].exemption and not hit.exemption):
            self.hits[number] = hit
        return None if hit.exemption else self.hits[number]

    def _hits(self, numbers: Iterable[int], subject: str, path: str = "") -> None:
        for number in numbers:
            self._hit(number, subject, path)

    def tool_parts(self, action: Action) -> None:
        policy, place = self.policy, self.place
        self._names(action)
        if action.prompt:
            self._text("prompt", action.prompt, "")
        for file in action.files:
            if policy.has("file"):
                from agentclient.engine.kinds.file import paths_of

                for path in paths_of(file, place):
                    is_narrowed = bool(file.glob) and not file.glob.startswith("!")
                    self._file(file.access, path, file.recursive and not is_narrowed)
            if file.text:
                self._text("write", file.text, place.resolve(file.path))
        for url in action.urls if policy.has("network") else ():
            from agentclient.engine.kinds import network

            host = network.fetched_host(url)
            self._hits(network.rules_for(policy, "fetch", host), host)
        if action.mcp and (policy.has("mcp") or policy.has("mcp:regex")):
            from agentclient.engine.kinds import mcp

            self._hits(mcp.rules_for(policy, action.mcp), action.mcp.tool)

    def _names(self, action: Action) -> None:
        policy = self.policy
        kinds = {kind for kind in ("tool", "subagent", "session") if policy.has(kind)}
        kinds &= action.kinds()
        if not kinds:
            return
        from agentclient.engine.kinds import names

        if "tool" in kinds:
            path = self.place.resolve(action.files[0].path) if action.files else ""
            self._hits(names.tool_rules(policy, action.tools), action.tools[0], path)
        if "subagent" in kinds and action.subagent is not None:
            for subagent in (action.subagent, *action.other_subagents):
                self._hits(names.subagent_rules(policy, subagent), subagent)
        if "session" in kinds:
            self._hits(names.session_rules(policy, action.model, action.email), "")

    def _text(self, where: str, text: str, path: str) -> None:
        if self.policy.has(f"text:{where}"):
            from agentclient.engine.kinds.text import rules_for

            self._hits(rules_for(self.policy, where, text), path, path)

    def _file(self, access: str, path: str, recursive: bool) -> None:
        from agentclient.engine.kinds.file import rules_for
        from agentclient.engine.path_globs import Anchors

        if (access, path, recursive) in self._seen_files:
            return
        self._seen_files.add((access, path, recursive))
        self._anchors = anchors = self._anchors or Anchors(self.place)
        for number, name in rules_for(self.policy, access, path, recursive, self.place, anchors):
            self._hit(number, name, name)

    def line_and_rewrites(self, text: str, dialect: str) -> str:
        """Judge a command line, and again after each rewrite. Returns the line to run."""
        if not any(map(self.policy.has, ("shell", "file", "network", "text:write"))):
            return text
        applied: dict[int, str] = {}  # each rule, and the line that it made
        while True:
            self._line(text, dialect)
            if not self._to_rewrite:
                return text
            from agentclient.engine.rewriting import rewritten

            number = min(self._to_rewrite)
            if number in applied and applied[number] != text:
                # A later rule undid this one. The first in order wins.
                return applied[number]
            hit = self.hits[number]
            changed = rewritten(text, self._to_rewrite[number], hit.rule)
            if changed is None or number in applied or len(applied) == _MAX_REWRITES:
                hit.action = "deny"
                hit.note = "The command could not be corrected where it stands."
                return text
            text = applied[number] = changed

    def _line(self, text: str, dialect: str) -> None:
        from agentclient.engine.kinds import shell

        place = self.place
        self._to_rewrite = {}
        analysis = place.analyse(text, dialect)
        for command in analysis.commands:
            # A guessed working directory says nothing about which repository is meant.
            where = command.cwd if place.cwd_is_known or command.cwd != place.cwd else ""
            for number in shell.rules_for(self.policy, command, place):
                self._command(number, command, where)
            self._effects(command, where)
        for fragment in analysis.unparsed:
            self._unparsed(shell.rules_named_in(self.policy, fragment))

    def _command(self, number: int, command: Command, where: str) -> None:
        rule = self.policy.rule(number)[1]
        if rule["action"] == "rewrite":
            from agentclient.engine.rewriting import would_change

            if not would_change(command, rule):
                return
        hit = self._hit(number, " ".join((command.program, *command.args)), where)
        if hit and hit.enforced and hit.action == "rewrite":
            self._to_rewrite.setdefault(number, []).append(command)

    def _unparsed(self, named: Iterable[tuple[int, str]]) -> None:
        for number, program in named:
            known = number in self.hits
            if (hit := self._hit(number, program)) and not known:
                hit.action = "deny" if hit.action == "rewrite" else hit.action
                hit.note = (
                    f"The command names {program} but does not parse, so it could not be checked."
                    " Fix its syntax or write it more simply."
                )

    def _effects(self, command: Command, where: str) -> None:
        from agentclient.shell import effects

        policy = self.policy
        for use in effects.files(command) if policy.has("file") or policy.has("text:write") else ():
            if policy.has("file"):
                self._file(use.access, use.path, use.recursive)
            if use.access == "write" and not use.path.startswith("/dev/"):
                self._text("write", _text_given_to(command), use.path)
        for goal in effects.destinations(command) if policy.has("network") else ():
            from agentclient.engine.kinds import network

            hosts, folder = [goal.host], where
            if goal.remote is not None:
                folder = goal.directory
                hosts = network.push_hosts(goal.remote, folder, self.place)
            for host in hosts:
                self._hits(network.rules_for(policy, goal.via, host), host, folder)


def _text_given_to(command: Command) -> str:
    """The text that a command which writes a file spells out itself, as `echo x | tee f` does."""
    printers = ("echo", "printf", "write-output", "set-content", "add-content", "out-file")
    texts = [command.stdin or "", *(command.args if command.program in printers else ())]
    return "\n".join(filter(None, texts))
