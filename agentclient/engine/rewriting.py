"""Adds and removes flags in a command line, and leaves every other character as it was."""

from __future__ import annotations

from agentclient.engine import globs
from agentclient.engine.kinds.shell import matched_words
from agentclient.shell import options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.policy.release import Rule
    from agentclient.shell.commands import Command

    Edit = tuple[int, int, str]


def would_change(command: Command, rule: Rule) -> bool:
    """Whether the command lacks a flag that the rule adds, or has one that it removes."""
    unwanted = rule["rewrite"]["remove_flags"]
    return bool(_lacking(command, rule)) or any(options.has_flag(command, f) for f in unwanted)


def rewritten(text: str, commands: list[Command], rule: Rule) -> str | None:
    """The new line, or None if a command does not stand in the text word for word."""
    edits: set[Edit] = set()
    for command in commands:
        if command.spans is None:
            return None
        edits.update(_edits(command, command.spans, rule))
    pieces, position = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [text[position:start], replacement]
        position = end
    return "".join(pieces) + text[position:]


def _lacking(command: Command, rule: Rule) -> list[str]:
    return [flag for flag in rule["rewrite"]["add_flags"] if not options.has_flag(command, flag)]


def _edits(command: Command, spans: list[tuple[int, int]], rule: Rule) -> list[Edit]:
    args = command.args[: command.args.index("--")] if "--" in command.args else command.args
    changed = _without(args, rule["rewrite"]["remove_flags"], command)
    edits = []
    for index, word in changed.items():
        start, end = spans[index + 1]
        if word:
            edits.append((start, end, _quoted(word, command.dialect)))
        else:
            # Take one blank with it. Anything else between two words may be a redirection.
            edits.append((start - 1, end, ""))
    if added := "".join(f" {_quoted(flag, command.dialect)}" for flag in _lacking(command, rule)):
        anchor = max(_subcommand(args, command, rule), min(changed, default=-1))
        end = spans[anchor + 1][1]
        edits.append((end, end, added))
    return edits


def _without(args: list[str], flags: list[str], command: Command) -> dict[int, str]:
    """By position, what is left of each argument that holds one of these flags."""
    changed: dict[int, str] = {}
    for flag in flags:
        if not options.has_flag(command, flag):
            continue
        name, has_value, value_glob = flag.partition("=")
        values = options.flag_values(command, name)
        takes_value = has_value or not set(values) <= {"", *options.positionals(command)}
        for index, original in enumerate(args):
            word = changed.get(index, original)
            given, joined, value = word.partition("=")
            if given == name or (command.dialect != "bash" and given.lower() == name.lower()):
                following = not joined and takes_value and index + 1 < len(args)
                if globs.match(value_glob or "*", args[index + 1] if following else value):
                    changed.update(dict.fromkeys(range(index, index + 1 + following), ""))
            elif len(name) == 2 and word[:1] == "-" and word[1:].isalnum() and name[1] in word:
                changed[index] = word.replace(name[1], "").rstrip("-")
    return changed


def _subcommand(args: list[str], command: Command, rule: Rule) -> int:
    """The position of the last word that the rule names outright, after which flags belong."""
    wanted = rule["match"].get("args", [])
    position = -1
    for choices, word in zip(wanted, matched_words(wanted, command) or [], strict=False):
        if word not in choices or word not in args[position + 1 :]:
            break
        position = args.index(word, position + 1)
    return position


def _quoted(word: str, dialect: str) -> str:
    # PowerShell splits an unquoted `-name=a.b` at the dot.
    plain = "-_=/:+" if dialect != "bash" and not word.startswith("--") else "-_=/:+.,@%"
    if all(character.isalnum() or character in plain for character in word):
        return word
    return "'" + word.replace("'", "'\\''" if dialect == "bash" else "''") + "'"
