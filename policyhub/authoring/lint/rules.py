"""Rules that cannot match, match too much, or do something other than they say."""

import re
from collections.abc import Callable
from typing import Any

from policyhub.authoring.compiler import Written, kind_of
from policyhub.authoring.lint.linted_set import Subject
from policyhub.authoring.lint.regexes import check_regex
from policyhub.authoring.name_checks import check_names, check_words
from policyhub.authoring.problem_log import Notes
from policyhub.authoring.problems import Path, quote

# All of a set's regexes are scanned as one automaton.
MAX_TOTAL_PROGRAM = 400_000

_NEVER_ASKS = ("file", "text", "tool", "subagent", "session")
_NAMES = (
    "program",
    "env",
    "servers",
    "tools",
    "hosts",
    "names",
    "types",
    "models",
    "email_domains",
)
_WORDS = ("flags", "all_flags", "urls", "commands")
_CHOICES = ("access", "via", "in")
_ALTERNATIVES = "Write alternatives as a list inside the list: `args: [[a, b]]`."


def check(subject: Subject) -> None:
    notes, total = subject.notes, 0
    for path, rule in subject.sound("rules"):
        kind = kind_of(rule)
        _action(rule, path, notes)
        _breadth(rule, path, notes)
        for where, matcher in subject.matchers(path, rule):
            if kind in _FIELD_CHECKS:
                _FIELD_CHECKS[kind](matcher, where, notes)
            for key, globs in matcher.items():
                if key in _NAMES:
                    check_names(globs, (*where, key), notes)
                elif key in _WORDS:
                    check_words(globs, (*where, key), notes)
            for index, pattern in enumerate(matcher.get("regex", [])):
                total += check_regex(pattern, (*where, "regex", index), notes)
                if total > MAX_TOTAL_PROGRAM:
                    message = "Together, the regexes up to here are too large to be fast."
                    notes.error(where, "regex-too-large", message, "Use fewer or simpler ones.")
                    return


def _action(rule: Written, path: Path, notes: Notes) -> None:
    action, kind, where = rule.get("action", "deny"), kind_of(rule), (*path, "action")
    if action == "rewrite" and kind != "shell":
        notes.error(where, "invalid-value", "Only a shell rule can rewrite.", "Use deny or record.")
    elif action == "rewrite" and not rule.get("rewrite"):
        fix = "Add `rewrite: {add_flags: [...], remove_flags: [...]}`."
        notes.error(where, "missing-key", "The rule does not say how to rewrite.", fix)
    elif action != "rewrite" and "rewrite" in rule:
        message = f"rewrite has no effect while the action is {action}."
        notes.error((*path, "rewrite"), "no-effect", message, "Add `action: rewrite`.")
    elif action == "ask" and (kind in _NEVER_ASKS or rule[kind].get("via") == ["fetch"]):
        but = ", except in shell commands" if kind == "file" else ""
        message = f"Cursor ignores ask for this {kind} rule{but}, so the gate denies instead."
        notes.warn(where, "ask-ignored", message, "Write deny to say so, or record to allow it.")


def _breadth(rule: Written, path: Path, notes: Notes) -> None:
    kind, unless = kind_of(rule), rule.get("unless", [])
    for index, matcher in enumerate(unless):
        if all(_covers(key, items, rule[kind].get(key)) for key, items in matcher.items()):
            message = "This exception excuses everything that the rule matches."
            notes.warn((*path, "unless", index), "never-matches", message, "Narrow or remove it.")
        elif apart := [key for key in _CHOICES if _disjoint(matcher.get(key), rule[kind].get(key))]:
            message = f"This exception never applies: its {apart[0]} has nothing of the rule's."
            notes.warn((*path, "unless", index), "never-matches", message, "Correct or remove it.")
        elif "servers" in matcher and not {"urls", "commands"} & {*matcher, *rule[kind]}:
            message = "A server's name is the developer's choice: any server could take this one."
            fix = "Allow it by urls or commands instead."
            notes.warn((*path, "unless", index), "mcp-name-only", message, fix)
    if kind == "text" and "regex" not in rule[kind]:
        notes.error((*path, kind), "missing-key", "A text rule needs a regex.", "Add regex.")
    elif not rule[kind] and not unless and rule.get("action", "deny") == "deny":
        message = f"With no field and no exception, this denies everything of kind {kind}."
        notes.warn((*path, kind), "matches-everything", message, "Add a field, or `unless`.")


def _covers(key: str, excused: list[Any], matched: list[Any] | None) -> bool:
    """Whether a field of an exception holds for all that the rule's own field matches."""
    if matched is None:
        return False
    if key == "args":
        return excused == matched[: len(excused)]
    if key == "all_flags":
        return set(excused) <= set(matched)
    negates = any(item.startswith("!") for item in excused)
    return excused == matched or (set(excused) >= set(matched) and not negates)


def _disjoint(one: list[str] | None, other: list[str] | None) -> bool:
    return bool(one and other and set(one).isdisjoint(other))


def _shell(matcher: Written, path: Path, notes: Notes) -> None:
    for index, program in enumerate(matcher.get("program", [])):
        base = re.sub(r"(?i)\.(exe|cmd)$", "", re.split(r"[/\\]", program)[-1])
        if base != program:
            message = "A program is matched by its base name, without .exe or .cmd."
            notes.error(
                (*path, "program", index), "never-matches", message, f"Write {quote(base)}."
            )
        elif len(program.split()) > 1:
            first, *rest = program.split()
            message = f"{quote(program)} is matched as the name of one program."
            fix = (
                f"Write `program: {first[:40]}`, and put {quote(' '.join(rest))} in args or flags."
            )
            notes.warn((*path, "program", index), "never-matches", message, fix)
    for index, choices in enumerate(matcher.get("args", [])):
        for word in choices:
            if re.match(r"--?[A-Za-z]", word):
                message = f"args are positional words, and {quote(word)} is a flag."
                notes.warn((*path, "args", index), "never-matches", message, "Move it to flags.")
            elif re.fullmatch(r"[a-z][a-z0-9-]*( [a-z-]+)+", word):
                message = f"{quote(word)} is matched as one word, space and all."
                fix = "Give each word its own item, and put flags under flags."
                notes.warn((*path, "args", index), "never-matches", message, fix)
        check_words(choices, (*path, "args", index), notes, _ALTERNATIVES)
    for key in ("flags", "all_flags"):
        for index, flag in enumerate(matcher.get(key, [])):
            _flag(flag, (*path, key, index), notes)


def _flag(flag: str, path: Path, notes: Notes) -> None:
    name = flag.partition("=")[0]
    if re.search(r"[\s,]", name):
        fix = "Give each flag its own item. For a flag's value, write --flag=value."
        notes.warn(path, "never-matches", f"{quote(flag)} is matched as one flag.", fix)
    elif "*" in name:
        message = "A flag's name is no glob; only its value after = is."
        notes.warn(path, "never-matches", message, "List each flag in full.")
    elif re.fullmatch(r"\+.", name):
        message = f"Commands take {quote(flag)} as a positional word."
        notes.warn(path, "never-matches", message, "Move it to args.")


def _network(matcher: Written, path: Path, notes: Notes) -> None:
    for index, host in enumerate(matcher.get("hosts", [])):
        bare = re.sub(r"(?<=[^:]):[0-9]+$", "", host.rpartition("://")[2].partition("/")[0])
        if bare != host:
            message = "Only the host's name is compared, with no scheme, port or path."
            notes.error((*path, "hosts", index), "never-matches", message, f"Write {quote(bare)}.")


def _mcp(matcher: Written, path: Path, notes: Notes) -> None:
    if "urls" in matcher and "commands" in matcher:
        message = "All fields must match, and a server has an address or a launch line, not both."
        notes.warn(path, "never-matches", message, "Give urls and commands a matcher each.")


def _session(matcher: Written, path: Path, notes: Notes) -> None:
    for index, domain in enumerate(matcher.get("email_domains", [])):
        if "@" in domain[1:]:
            where, fix = (*path, "email_domains", index), f"Write {domain.rpartition('@')[2][:80]}."
            notes.error(where, "never-matches", "Only the part after the @ is compared.", fix)


_FIELD_CHECKS: dict[str, Callable[[Written, Path, Notes], None]] = {
    "shell": _shell,
    "network": _network,
    "mcp": _mcp,
    "session": _session,
}
