"""Lints globs for names and words that are written as regexes, lists or path globs."""

import re
from collections.abc import Sequence

from policyhub.authoring import braces
from policyhub.authoring.problem_log import ProblemLog
from policyhub.authoring.problems import Path, quote

_ONE_EACH = "Give each its own item, as in [a, b]."
_BRACES = "holds braces, which stand for alternatives only in paths"

# What gives each mistake away, what is wrong, and the fix.
_MISTAKES = (
    (r"^\s|\s$|[\x00-\x1f]", "holds stray white space or a control character", "Remove it."),
    (r"\||,", "is matched as one name", _ONE_EACH),
    (r"^\^|\$$|\\\.|^\.\*|[_-]\.\*", "looks like a regex", "Write a glob, with * for any text."),
    (r"^!", "starts with !, which negates only in paths", "Write an exception instead."),
)
HOST_MISTAKES = (
    (r"^@?\.", "starts with a dot", "For subdomains, write *.example.com."),
    (r"^[^@]+@", "holds a user's name", "Write only what follows the @."),
)


def check_names(
    globs: list[str], path: Path, log: ProblemLog, also: Sequence[tuple[str, str, str]] = ()
) -> None:
    """Warns of globs for names that cannot match. `also` are the mistakes of one sort of name."""
    mistakes = (*_MISTAKES, *also)
    for index, glob in enumerate(globs):
        name = glob.partition("=")[0][:1000]
        name = re.sub(r"\[[^\]]+\]", "x", name)
        found = [(_BRACES, _ONE_EACH)] if braces.has_alternatives(glob) else []
        found += [(wrong, fix) for sign, wrong, fix in mistakes if re.search(sign, name)]
        if found and log.is_valid((*path, index)):
            wrong, fix = found[0]
            log.warn((*path, index), "never-matches", f"{quote(glob)} {wrong}.", fix)


def check_words(globs: list[str], path: Path, log: ProblemLog, fix: str = _ONE_EACH) -> None:
    """Warns of alternatives in globs for arguments and addresses. All else may be meant."""
    for glob in globs:
        if braces.has_alternatives(glob):
            log.warn(path, "never-matches", f"{quote(glob)} {_BRACES}.", fix)
        elif re.fullmatch(r"\(?[\w-]+(\|[\w-]+)+\)?", glob):
            message = f"{quote(glob)} holds |, which is a plain character in a glob."
            log.warn(path, "never-matches", message, fix)
