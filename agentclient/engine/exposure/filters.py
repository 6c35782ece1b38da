"""What is left of lines of `NAME=value` once a command has filtered them."""

from __future__ import annotations

import re

from agentclient.engine.exposure import names
from agentclient.shell.options import flag_values, has_any, has_flag, positionals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.shell.commands import Command

GREPS = frozenset("grep egrep fgrep rg ag ack".split())
SEDS = frozenset(("sed", "gsed"))
AWKS = frozenset(("awk", "gawk", "mawk", "nawk"))
SEARCHES = GREPS | {"select-string", "findstr", "find", "where-object"}
_SUMMARIES = frozenset(
    "wc md5 md5sum sha1sum sha256sum sha512sum shasum cksum cmp measure-object measure out-null "
    "true".split()
)
_QUIET_FLAGS = ("-q", "--quiet", "--silent", "-c", "--count", "-l", "--files-with-matches")
_MAX_PREFIX = 12  # characters of a token, which tell its kind and little more
_MAX_SCRIPT = 400

# A piece of a regex that cannot match `=`.
_OF_A_NAME = (
    r"(?:\[\^[^\]=]*=[^\]]*\]|\[(?:\[:(?:alnum|alpha|upper|lower|digit|space|blank):\]|\\[ws]"
    r"|A-Z|a-z|0-9|[\w #.])+-?\]|\\[wsb()|+?{}]|[\w ^#*+?()|]|\{[\d,]+\\?\}|(?<=\(\?):)"
)
_ONLY_NAME = re.compile(rf"(?>{_OF_A_NAME}*)=|\^(?>{_OF_A_NAME}+)")
_FROM_EQUALS_ON = re.compile(rf"(?>{_OF_A_NAME}*)=(?:\\?\))?\.(?:\*|\\?\+|\.\*)\$?")
_CAPTURED_VALUE = re.compile(rf"(?>{_OF_A_NAME}*)=(?:\\?\))?\\?\(\.[*+]\\?\)\$?")
_NAMED = re.compile(r"[A-Z]{3}|[A-Z]_[A-Z]")
_SUBSTITUTION = re.compile(r"\s*s([/|#@,:])(.*?)\1(.*?)\1([gpI]*)\s*")
_AWK_VALUE = re.compile(r"\$(?!1(?!\d))[\w(]|print\s*(?:[;}]|$)|getline|ENVIRON")
_AWK_TEST = re.compile(
    r"length\(\$\d\)|\$\d\s*(?:[=!]=|!?~)|\(\s*\$\d\s*\)\s*(?=print|\?)|\$\d\s*\?"
)
_POWERSHELL_NAMES = re.compile(
    r"""(?i)\$_\.(?:name|key)\b|\$_\s+-split\s*['"]=['"](?:,\s*2)?\)\[0\]"""
    r"""|\$_\.split\(['"]=['"](?:,\s*2)?\)\[0\]|\$_\s+-replace\s*['"]=\.[*+]\$?['"]"""
)
_NAMES_TAKEN = re.compile(
    r"""(?i)\)?\.(?:name|keys?|count|length)\b|\)\s+-replace\s*['"]=\.[*+]\$?['"]"""
)


def is_quiet(command: Command) -> bool:
    """Whether it prints none of its input, or only the first few characters."""
    program = command.program
    if program in GREPS:
        lists_others = has_flag(command, "--files-without-match" if program == "rg" else "-L")
        return lists_others or has_any(command, *_QUIET_FLAGS)
    if program == "diff":
        return has_any(command, "-q", "--brief")
    if program in ("select-string", "findstr", "find"):
        return any(word.lower() in ("-quiet", "/m", "/c") for word in command.args)
    if program in ("jq", "yq"):
        filters = "".join(positionals(command)[:1]).rpartition("|")
        return filters[2].strip() in ("keys", "keys[]", "length")
    if program in ("head", "cut") and (sizes := flag_values(command, "-c", "-b", "--bytes")):
        size = sizes[-1].removeprefix("1-").removeprefix("-" * (program == "cut"))
        return size.isdecimal() and len(size) < 3 and int(size) <= _MAX_PREFIX
    return program in _SUMMARIES


def keeps_only_names(command: Command) -> bool:
    program, words = command.program, positionals(command)
    if program == "cut":
        fields = flag_values(command, "-f", "--fields")
        is_cut = flag_values(command, "-d", "--delimiter") == ["="] or "-d=" in command.args
        return is_cut and fields == ["1"] and not has_flag(command, "--complement")
    if program in GREPS:
        is_partial = has_any(command, "-o", "--only-matching")
        return is_partial and all(map(_matches_only_names, _scripts(command)))
    if program in SEDS:
        return _sed_drops_values(command)
    if program in AWKS:
        return _awk_drops_values(command)
    if program in ("select-object", "format-table", "ft", "format-list", "fl", "foreach-object"):
        properties = flag_values(command, "-Property", "-ExpandProperty", "-MemberName") + words
        if [it.lower() for it in properties] in (["name"], ["key"]):
            return True
        block = written(command)
        return "$_" in block and "$_" not in _POWERSHELL_NAMES.sub("", block)
    return False


def has_names_taken(command: Command) -> bool:
    """Whether PowerShell keeps only the names of its output, as in `(Get-ChildItem env:).Name`."""
    if command.dialect != "powershell" or not (command.spans and command.line):
        return False
    return bool(_NAMES_TAKEN.match(command.line.text, command.spans[-1][1]))


def selects_everyday_settings(command: Command) -> bool:
    """Whether it is a search, such as `grep -i proxy`, that leaves the secrets out."""
    program = command.program
    if program not in SEARCHES or has_any(command, "-A", "-B", "-C", "-f", "-z") * (
        program in GREPS
    ):
        return False
    if program in GREPS:
        patterns = [] if has_any(command, "-v", "--invert-match") else _scripts(command)
    else:
        words = [word.lower() for word in command.args]
        if any(word.startswith(("-not", "-ne", "/v", "-context")) for word in words):
            return False
        given = (it for it in words if it[:1] not in "-/" and it not in ("name", "key"))
        patterns = [pattern for word in given for pattern in word.split()]
    return bool(patterns) and all(map(names.finds_no_secret, patterns))


def picks_by_name(command: Command) -> bool:
    """Whether it keeps only the lines with some name, as `grep ^API_KEY=` does."""
    if command.program in GREPS:
        is_picking = not has_any(command, "-v", "--invert-match")
    else:
        is_picking = command.program in (*AWKS, "select-string", "findstr") or (
            command.program in SEDS and has_flag(command, "-n")
        )
    patterns = flag_values(command, "-Pattern") if "-" in command.program else []
    return is_picking and all(map(_NAMED.search, patterns or _scripts(command)))


def written(command: Command) -> str:
    """A short command as the line spells it, which shows what its script blocks hold."""
    if not (command.spans and command.line):
        return ""
    start, end = command.spans[0][0], command.spans[-1][1]
    return command.line.text[start:end] if end - start <= _MAX_SCRIPT else ""


def _scripts(command: Command) -> list[str]:
    """The patterns of a grep, or the scripts of a sed."""
    given = flag_values(command, "-e", "--regexp", "--expression")
    return given or positionals(command)[:1] or [""]


def _matches_only_names(pattern: str) -> bool:
    # A pattern that is not anchored at its start could match in a value, unless `=` must follow.
    is_anchored = "|" not in pattern or "(" in pattern
    return (
        len(pattern) <= _MAX_SCRIPT
        and is_anchored
        and bool(_ONLY_NAME.fullmatch(pattern.replace("(?==)", "=")))
    )


def _sed_drops_values(command: Command) -> bool:
    script = ";".join(_scripts(command))
    if len(script) > _MAX_SCRIPT:
        return False
    prints_all = not has_any(command, "-n", "--quiet", "--silent")
    for step in script.split(";"):
        found = _SUBSTITUTION.fullmatch(step)
        if found and _drops_value(found[2], found[3], prints_all=prints_all):
            return prints_all or step == script.rpartition(";")[2]
        if step.strip().endswith("p"):
            return False
    return False


def _drops_value(pattern: str, replacement: str, *, prints_all: bool) -> bool:
    if "&" in replacement:
        return False
    if _CAPTURED_VALUE.fullmatch(pattern):
        if f"\\{pattern.count('(')}" in replacement:
            return False
    elif not _FROM_EQUALS_ON.fullmatch(pattern):
        return False
    # One that names some variables leaves the lines of the others as they are.
    names_some = re.search(r"(?<!\\)[A-Za-z]", re.sub(r"\[.*\]|export", "", pattern))
    return not (prints_all and names_some)


def _awk_drops_values(command: Command) -> bool:
    script = "".join(positionals(command)[:1])
    splits = flag_values(command, "-F") in (["="], ["[=]"]) or "-F=" in command.args
    splits = splits or "$1" not in script or bool(re.search(r'FS\s*=\s*"="', script))
    if len(script) > _MAX_SCRIPT or not splits or "$0" in script:
        return False
    # A pattern with no action after it prints the whole line.
    has_actions = script.rstrip().endswith("}") and not re.search("[;\n]", script.partition("{")[0])
    return has_actions and not _AWK_VALUE.search(_AWK_TEST.sub("", script))
