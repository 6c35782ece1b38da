"""`text` rules: regexes over a prompt, or over what is written to a file."""

from __future__ import annotations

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
    @classmethod
    def topics(cls, rule: Rule) -> list[str]:
        return [f"text:{where}" for where in rule["match"].get("in") or ("prompt", "write")]

    @classmethod
    def index_keys(cls, rule: Rule, os: str) -> Iterator[tuple[str, str]]:
        for topic in cls.topics(rule):
            yield from ((topic, regex) for regex in rule["match"].get("regex") or [""])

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

    def _rules_for(self, where: str, text: str, path: str) -> Iterator[Found]:
        for number in self.policy.scan(f"text:{where}", text) if text else ():
            if not _is_excused(self.policy.rule(number)[1], where, text):
                yield number, path, path


def _text_given_to(command: Command) -> str:
    """The text that a command which writes a file spells out itself, as `echo x | tee f` does."""
    texts = [command.stdin or "", *(command.args if command.program in _PRINTERS else ())]
    return "\n".join(filter(None, texts))


def _is_excused(rule: Rule, where: str, text: str) -> bool:
    """Whether each occurrence overlaps an `unless`, which never excuses the rest of the text."""
    from agentclient.engine import regexes

    excuses = [matcher for matcher in rule["unless"] if where in (matcher.get("in") or [where])]
    if not excuses:
        return False
    if not all(matcher.get("regex") for matcher in excuses):
        return True
    data = regexes.encode(text)
    patterns = [pattern for matcher in excuses for pattern in matcher["regex"]]
    if not rule["match"].get("regex"):
        return regexes.occurs(patterns, text)
    covered = bytearray(len(data) + 1)
    for start, end in regexes.spans(patterns, data):
        covered[start:end] = b"\1" * (end - start)
    return all(
        covered.find(1, start, max(end, start + 1)) >= 0
        for start, end in regexes.spans(rule["match"]["regex"], data)
    )


KIND = TextRules
