"""What a command's masks hide from the rules, which must then count it as unknown.

The line as it was written is parsed here, and only compared with its masked form. No rule sees it.
"""

import re
from collections.abc import Iterator

from agentclient.engine import globs, kinds
from agentclient.engine.kinds.package import packages_of
from agentclient.engine.place import Place
from agentclient.policy.release import Matcher
from agentclient.replay.masking import KEY, VALUE_MASK
from agentclient.shell import effects, options
from agentclient.shell.commands import Analysis, Command

_WILDCARD = re.compile(r"[*?\[\]]")


def spoilt_kinds(written: Analysis, masked: Analysis, place: Place) -> set[str]:
    """The kinds of rule that would see something else in the masked line, other than in a key."""
    if len(written.commands) != len(masked.commands) or len(written.unparsed) != len(
        masked.unparsed
    ):
        return set(kinds.names())
    spoilt = set()
    for one, other in zip(written.commands, masked.commands, strict=True):
        for (names, seen), (_, left) in zip(_seen(one, place), _seen(other, place), strict=True):
            if len(seen) != len(left) or not all(map(_is_alike, seen, left)):
                spoilt.update(names)
    return spoilt


def _seen(command: Command, place: Place) -> Iterator[tuple[list[str], list[str]]]:
    """Kinds of rule, with what they see of the command."""
    yield kinds.names(), [command.program, command.cwd, *[""] * len(command.args)]
    yield ["file", "text"], [f"{it.access} {it.path}" for it in effects.files(command)]
    yield ["network"], [f"{it.via} {it.host} {it.remote}" for it in effects.destinations(command)]
    yield ["package"], [f"{it} {it.source}" for it in packages_of(command, place)]


def _is_alike(written: str, masked: str) -> bool:
    first, *others = masked.split(KEY)
    return written == masked or (
        bool(others)
        and written.startswith(first)
        and written.endswith(others[-1])
        and VALUE_MASK not in masked
    )


def has_masked_value(command: Command) -> bool:
    return any(VALUE_MASK in word for word in (*command.args, *command.env.values()))


def could_fit(matcher: Matcher, command: Command) -> bool:
    """Whether some values in place of the masks would fit a `shell` matcher's words."""
    words = iter(options.positionals(command))

    def has_flag(spec: str) -> bool:
        name, has_value, glob = spec.partition("=")
        values = options.flag_values(command, name) if has_value else []
        return options.has_flag(command, spec) or any(_could_be(glob, it) for it in values)

    def sets(spec: str) -> bool:
        wanted, has_value, glob = spec.partition("=")
        return any(
            globs.match_any([wanted], name) and (not has_value or _could_be(glob, value))
            for name, value in command.env.items()
        )

    return (
        all(
            any(_could_be(glob, word) for word in words for glob in choices)
            for choices in matcher.get("args", ())
        )
        and all(map(has_flag, matcher.get("all_flags", ())))
        and (not matcher.get("flags") or any(map(has_flag, matcher["flags"])))
        and (not matcher.get("env") or any(map(sets, matcher["env"])))
    )


def _could_be(glob: str, word: str) -> bool:
    if VALUE_MASK not in word:
        return globs.match(glob, word)
    (start, *_, end), pieces = word.split(VALUE_MASK), _WILDCARD.split(glob)
    is_open = len(pieces) > 1
    return (pieces[0].startswith(start) or (is_open and start.startswith(pieces[0]))) and (
        pieces[-1].endswith(end) or (is_open and end.endswith(pieces[-1]))
    )
