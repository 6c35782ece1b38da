"""Summarising a failed command's output, so that two runs of one failure compare equal."""

import re

from agentclient.supervision.journal import digest

_TAIL = 16_000
_MAX_LINE = 300
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_FAILURE_SIGNS = re.compile(
    r"^(?:Traceback \(most|FAIL|--- FAIL|panic:|npm (?:ERR!|error)|fatal:|[\w.]*Error\b.{0,9}:)"
    r"|\berror(?:\[\w+\]| TS\d+)?:|\b[1-9]\d* (?:failed|failing|errors?\b)|command not found",
    re.MULTILINE,
)
_ERROR_WORDS = re.compile(r"error|fail|exception|panic|fatal|assert|not found|cannot|denied", re.I)
_NAMED_ERROR = re.compile(r"(?:Error|Exception|\berror(?:\[\w+\]| TS\d+)?|panic|fatal):")
# An edit shifts them, and in a message they would send the agent to the wrong place.
_LINE_NUMBERS = re.compile(r"(?<=\w)(?::\d+){1,2}\b|(?<=\w)\(\d+,\d+\)|,? \(?lines? \d+\)?", re.I)
_VARYING = re.compile(
    r"0x[0-9a-f]+|\b\d+(?:\.\d+)? ?(?:ms|s|seconds?)\b|\d\d:\d\d:\d\d\S*|/tmp/\S+|\b[0-9a-f]{12,}\b"
)


def shows_failure(output: str) -> bool:
    return bool(_FAILURE_SIGNS.search(_COLOURS.sub("", output[-_TAIL:])))


def summarise(output: str) -> tuple[str, str]:
    """A digest of all its error lines, and the line that says most.

    Fewer failing tests, or another value in an assertion, give another digest: that is progress.
    """
    lines = [
        " ".join(_LINE_NUMBERS.sub("", line[:_MAX_LINE]).split())
        for line in _COLOURS.sub("", output[-_TAIL:]).splitlines()
        if line.strip()
    ]
    error_lines = [*filter(_ERROR_WORDS.search, lines)] or lines[-5:]
    named = [*filter(_NAMED_ERROR.search, error_lines)]
    line = named[0] if named else error_lines[-1] if error_lines else ""
    return digest(*sorted({_VARYING.sub("", each) for each in error_lines})), line.removeprefix(
        "E "
    )
