"""How a `network` rule is written."""

import re
from functools import partial

from policyhub.authoring.kinds.spec import KindSpec, MatcherField
from policyhub.authoring.name_checks import HOST_MISTAKES, check_names
from policyhub.authoring.problem_log import ProblemLog
from policyhub.authoring.problems import Path, quote
from policyhub.authoring.shapes import WORDS, Choice, Many, Written


def _lint_matcher(matcher: Written, path: Path, log: ProblemLog) -> None:
    for index, host in enumerate(matcher.get("hosts", [])):
        bare = re.sub(r"(?<=[^:]):[0-9]+$", "", host.rpartition("://")[2].partition("/")[0])
        if bare != host:
            message = "Only the host's name is compared, with no scheme, port or path."
            log.error((*path, "hosts", index), "never-matches", message, f"Write {quote(bare)}.")


KIND = KindSpec(
    label="Network",
    example="fetch: https://example.net/",
    fields={
        "via": MatcherField(
            Many(Choice(("fetch", "download", "git-push", "package"))), "All by default."
        ),
        "hosts": MatcherField(
            WORDS,
            "Host names, such as example.com or *.example.com.",
            lint=partial(check_names, also=HOST_MISTAKES),
        ),
    },
    takes_commands=True,
    ask_is_ignored=lambda matcher: matcher.get("via") == ["fetch"],
    lint_matcher=_lint_matcher,
)
