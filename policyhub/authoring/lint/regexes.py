"""Regexes that are invalid, slow, or match nothing or everything."""

import re

import re2

from policyhub.authoring.problem_log import ProblemLog
from policyhub.authoring.problems import Path

# RE2 is fast while its automaton fits its cache. A token format takes a few hundred instructions.
MAX_PROGRAM = 5000

_RE2_LACKS = {
    r"\(\?<?[=!]": "RE2 has no lookahead or lookbehind. Put exceptions under `unless`.",
    r"\\[1-9]": "RE2 has no backreferences. Spell out the alternatives.",
    r"^\*": "This is a regex, not a glob: write .* for any text, and \\. for a dot.",
}
_SMALLER = "Use + in place of large counted repeats, or split it into several patterns."


def check_regex(pattern: str, path: Path, log: ProblemLog) -> int:
    """Reports what is wrong with a regex, and returns the size of its compiled program."""
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 1 << 20  # so that a huge pattern fails before it costs anything
    try:
        compiled = re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace")[:120]
        if "too large" in reason or "repetition size" in reason:
            log.error(path, "regex-too-large", "This regex is too large to be fast.", _SMALLER)
            return 0
        fixes = (fix for sign, fix in _RE2_LACKS.items() if re.search(sign, pattern))
        fix = next(fixes, "Put a backslash before characters that are meant literally.")
        log.error(path, "invalid-regex", f"This is not a valid RE2 regex: {reason}.", fix)
        return 0
    if compiled.programsize > MAX_PROGRAM:
        size = f"{compiled.programsize:,} steps, over the limit of {MAX_PROGRAM:,}"
        log.error(path, "regex-too-large", f"This regex is too large to be fast: {size}.", _SMALLER)
    elif "\b" in pattern:
        message = "In double quotes, \\b is a backspace and not a word boundary."
        log.error(path, "never-matches", message, "Put the regex in single quotes.")
    elif re.fullmatch(r"/.+/(i|g|gi|ig)", pattern):
        message = "The slashes and letters around this regex are matched as text."
        log.warn(path, "never-matches", message, "Remove them. To ignore case, start with (?i).")
    elif re.search(r"\S\n\Z", pattern):
        message = "This regex ends in a line break, which the text must then hold too."
        log.warn(path, "never-matches", message, "Write it on one line, in single quotes.")
    elif compiled.search("") and compiled.search("a b") and pattern not in (".*", "(?s).*"):
        message = "This regex matches any text, since it can match nothing at all."
        log.warn(path, "matches-everything", message, "Look for a stray | or *.")
    return int(compiled.programsize)
