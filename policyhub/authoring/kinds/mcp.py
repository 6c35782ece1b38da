"""How a `mcp` rule is written."""

from functools import partial

from policyhub.authoring.kinds.spec import KindSpec, MatcherField
from policyhub.authoring.name_checks import check_names, check_words
from policyhub.authoring.problem_log import ProblemLog
from policyhub.authoring.problems import Path
from policyhub.authoring.shapes import PHRASES, WORDS, Written

_TOOL_MISTAKES = (
    (r"(?i)^mcp(:|__)", "has an agent's prefix", "Write the tool's own name, and use servers."),
)


def _lint_matcher(matcher: Written, path: Path, log: ProblemLog) -> None:
    if "urls" in matcher and "commands" in matcher:
        message = "All fields must match, and a server has an address or a launch line, not both."
        log.warn(path, "never-matches", message, "Give urls and commands a matcher each.")


def _lint_exception(exception: Written, matcher: Written, path: Path, log: ProblemLog) -> None:
    if "servers" in exception and not {"urls", "commands"} & {*exception, *matcher}:
        message = "A server's name is the developer's choice: any server could take this one."
        log.warn(path, "mcp-name-only", message, "Allow it by urls or commands instead.")


KIND = KindSpec(
    label="MCP",
    example="{mcp: search, url: https://mcp.example.com/sse}",
    fields={
        "servers": MatcherField(
            WORDS, "Globs for the server's name, which the developer chooses.", lint=check_names
        ),
        "urls": MatcherField(
            WORDS, "Globs for a remote server's address.", label="Addresses", lint=check_words
        ),
        "commands": MatcherField(
            PHRASES,
            "Globs for a local server's launch line.",
            label="Launch lines",
            lint=check_words,
        ),
        "tools": MatcherField(
            WORDS, "Globs for the tool's name.", lint=partial(check_names, also=_TOOL_MISTAKES)
        ),
        "regex": MatcherField(PHRASES, "RE2, searched for in the arguments."),
    },
    lint_matcher=_lint_matcher,
    lint_exception=_lint_exception,
)
