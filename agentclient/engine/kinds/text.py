"""`text` rules: regexes and checked numbers, in a prompt or in what is written to a file."""

from __future__ import annotations

from agentclient.engine.kinds import TEXT_OF_LINE
from agentclient.engine.kinds.base import RuleKind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from agentclient.engine.action import Action
    from agentclient.engine.kinds.base import Found
    from agentclient.policy.release import Rule
    from agentclient.shell.commands import Command

_PRINTERS = ("echo", "printf", "write-output", "set-content", "add-content", "out-file")


class TextRules(RuleKind):
    """With `when: {in_command: [...]}`, a pack's rule is about command lines instead."""

    LATER_FIELDS = ("detect",)

    @classmethod
    def topics(cls, rule: Rule) -> list[str]:
        if _pieces(rule):
            return ["shell"]
        return [f"text:{where}" for where in rule["match"].get("in") or ("prompt", "write")]

    @classmethod
    def index_keys(cls, rule: Rule, os: str) -> Iterator[tuple[str, str]]:
        from agentclient.engine.detectors import DETECTORS

        if pieces := _pieces(rule):
            yield from ((TEXT_OF_LINE, piece) for piece in pieces)
            return
        matcher = rule["match"]
        keys = matcher.get("regex") or [DETECTORS[name][1] for name in matcher.get("detect", ())]
        for topic in cls.topics(rule):
            yield from ((topic, regex) for regex in keys or [""])

    def in_action(self, action: Action) -> Iterator[Found]:
        yield from self._rules_for("prompt", action.prompt or "", "")
        for file in action.files:
            if file.text:
                yield from self._rules_for("write", file.text, self.place.resolve(file.path))

    def in_command(self, command: Command, folder: str) -> Iterator[Found]:
        from agentclient.shell import effects

        for use in effects.files(command):
            if use.stores_text:
                yield from self._rules_for("write", _text_given_to(command), use.path)

    def in_line(self, line: str, folder: str) -> Iterator[Found]:
        from agentclient.engine import conditions, occurrences

        for number in self.policy.candidates(TEXT_OF_LINE, line):
            rule = self.policy.rule(number)[1]
            is_concerned = conditions.hold(rule["match"]["when"], line, self.place)
            if is_concerned and occurrences.any_left(rule["match"], rule["unless"], line):
                yield number, line, folder

    def _rules_for(self, where: str, text: str, path: str) -> Iterator[Found]:
        for number in self.policy.scan(f"text:{where}", text) if text else ():
            from agentclient.engine import occurrences

            rule = self.policy.rule(number)[1]
            excuses = [it for it in rule["unless"] if where in (it.get("in") or [where])]
            is_settled = not excuses and not rule["match"].get("detect")  # by the scan
            if is_settled or occurrences.any_left(rule["match"], excuses, text):
                yield number, path, path


def _pieces(rule: Rule) -> list[str]:
    """The lower-case texts of which a command line must hold one, if the rule is about those."""
    return list(rule["match"].get("when", {}).get("in_command", ()))


def _text_given_to(command: Command) -> str:
    """The text that a command which writes a file spells out itself, as `echo x | tee f` does."""
    texts = [command.stdin or "", *(command.args if command.program in _PRINTERS else ())]
    return "\n".join(filter(None, texts))


KIND = TextRules
