"""`shell` rules: a command's program, words, flags and variables."""

from __future__ import annotations

from agentclient.engine import globs
from agentclient.engine.kinds.base import RuleKind
from agentclient.shell import options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from agentclient.engine.kinds.base import Found
    from agentclient.engine.place import Place
    from agentclient.policy.release import Matcher, Rule
    from agentclient.shell.commands import Command

_PUNCTUATION = str.maketrans(dict.fromkeys("|&;<>(){}[]$`'\"=,!/\\\0", " "))
_DELETING = "shell/deleting"
_EXPANDING = "shell/expanding"
_GLOBBED = "shell/globbed"  # keyed by the literal text of a glob for the program
_CODE = "shell/code"
_QUOTES = str.maketrans("", "", "'\"\\`")


class ShellRules(RuleKind):
    @classmethod
    def index_keys(cls, rule: Rule, os: str) -> Iterator[tuple[str, str]]:
        """`shell` is keyed by program, and `shell:PROGRAM` by the most telling of the args.

        Rules about deletions, variables and code are under topics of their own instead.
        """
        matcher = rule["match"]
        words = [[globs.longest_literal(glob) for glob in word] for word in matcher.get("args", ())]
        if forms := matcher.get("when", {}).get("forms"):
            words.append([literal for form in forms for literal in _most_telling(_literals(form))])
        own_topic, texts = _topic_of(matcher.get("when", {}))
        keys = dict.fromkeys(texts or _most_telling(words) or [""])
        for program in matcher.get("program") or ["*"]:
            yield "shell", program.lower()
            topic = "shell:" if globs.is_glob(program) else f"shell:{program.lower()}"
            yield from ((own_topic or topic, key) for key in keys)
            if globs.is_glob(program) and not own_topic:
                yield _GLOBBED, globs.longest_literal(program)

    def in_command(self, command: Command, folder: str) -> Iterator[Found]:
        words = " ".join(command.args)
        candidates = self.policy.candidates(f"shell:{command.program.lower()}", words)
        if by_glob := self.policy.candidates(_GLOBBED, command.program):
            candidates |= by_glob & self.policy.candidates("shell:", words)
        if self.place.hides_values(command):
            topics = (f"shell:{command.program.lower()}", "shell:")
            candidates |= {number for it in topics for _, number in self.policy.index_keys(it)}
        if self.policy.has(_DELETING) and _deletes(command):
            candidates |= self.policy.candidates(_DELETING, words)
        if command.variables:
            candidates |= self.policy.candidates(_EXPANDING, " ".join(command.variables))
        if command.code:
            candidates |= self.policy.candidates(_CODE, command.code)
        for number in self.matching(
            candidates,
            lambda it: _fits(it, command, self.place),
            lambda it: _fits(it, command, self.place, excusing=True),
        ):
            yield number, " ".join((command.program, *command.args)), folder

    def in_unparsed(self, text: str) -> Iterator[tuple[int, str]]:
        text = f"{text} {text.translate(_QUOTES)}".lower()
        words = {
            word.removesuffix(".exe").removesuffix(".cmd")
            for word in text.translate(_PUNCTUATION).split()
        }
        for program, number in self.policy.index_keys("shell"):
            if not _holds_in_unparsed(self.policy.rule(number)[1]):
                continue
            if not globs.is_glob(program):
                yield from [(number, program)] * (program in words)
            elif globs.longest_literal(program):
                yield from ((number, word) for word in words if globs.match(program, word))


def _topic_of(when: dict[str, object]) -> tuple[str, list[str]]:
    """The topic of its own that these conditions put a rule under, if any, and its keys there."""
    from agentclient.engine.conditions import OF_CODE, OF_DELETION, OF_VARIABLES

    for name in (name for name in when if when[name]):
        if name in OF_DELETION:
            return _DELETING, []
        if name in OF_CODE:
            return _CODE, [OF_CODE[name]]
        if name in OF_VARIABLES:
            return _EXPANDING, OF_VARIABLES[name].split()
    return "", []


def _deletes(command: Command) -> bool:
    from agentclient.shell import effects

    return any(use.access == "delete" for use in effects.files(command))


def _literals(form: str) -> list[list[str]]:
    """For each positional word of a form, a text that each of its alternatives must hold."""
    words = (word.split("|") for word in form.split() if not word.startswith("-"))
    return [[globs.longest_literal(glob) for glob in word] for word in words]


def _most_telling(words: list[list[str]]) -> list[str]:
    return max(words, key=lambda literals: min(map(len, literals), default=0), default=[""])


def _holds_in_unparsed(rule: Rule) -> bool:
    """Whether the mere name of its program, in text that does not parse, counts as a match.

    Later conditions pick rare uses of everyday programs, such as `echo` and `kill`. They see the
    commands that can be made out in such text, and that is enough.
    """
    from agentclient.engine import conditions

    return all(name in conditions.OF_FORMAT_1 for name in rule["match"].get("when", ()))


def _fits(matcher: Matcher, command: Command, place: Place, *, excusing: bool = False) -> bool:
    if matcher.get("program") and not _is_program(matcher["program"], command, place):
        return False
    if not _has_words(matcher, command, place) and not (
        place.doubt_matches != excusing and place.could_fit(matcher, command)
    ):
        return False
    when = matcher.get("when")
    if not when:
        return True
    from agentclient.engine import conditions

    return conditions.hold(when, command, place, excusing=excusing)


def _has_words(matcher: Matcher, command: Command, place: Place) -> bool:
    if matcher.get("args") and matched_words(matcher["args"], command) is None:
        return False
    if matcher.get("flags") and not any(options.has_flag(command, f) for f in matcher["flags"]):
        return False
    if not all(options.has_flag(command, flag) for flag in matcher.get("all_flags", ())):
        return False
    return not matcher.get("env") or any(_sets(spec, command, place) for spec in matcher["env"])


def _is_program(names: list[str], command: Command, place: Place) -> bool:
    # Where file names have no case, `GIT` starts git.
    if place.os != "linux" or command.dialect != "bash":
        return globs.match_any(names, command.program)
    return any(globs.match(name, command.program) for name in names)


def matched_words(wanted: list[list[str]], command: Command) -> list[str] | None:
    """The positional words that these globs match in order, or None if they do not."""
    words, matched = iter(options.positionals(command)), []
    for choices in wanted:
        word = next((w for w in words if any(globs.match(glob, w) for glob in choices)), None)
        if word is None:
            return None
        matched.append(word)
    return matched


def _sets(spec: str, command: Command, place: Place) -> bool:
    wanted, has_value, value_glob = spec.partition("=")
    return any(
        (globs.match_any([wanted], name) if place.os == "windows" else globs.match(wanted, name))
        and (not has_value or globs.match(value_glob, value))
        for name, value in command.env.items()
    )


KIND = ShellRules
