"""What a failure's output comes down to, so that two runs of it can be told to be the same."""

import re

from agentclient.supervision.journal import digest

_TAIL = 16_000
_MAX_LINE = 300
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_EVIDENT = re.compile(
    r"^(?:Traceback \(most|FAIL|--- FAIL|panic:|npm (?:ERR!|error)|fatal:|[\w.]*Error\b.{0,9}:)"
    r"|\berror(?:\[\w+\]| TS\d+)?:|\b[1-9]\d* (?:failed|failing|errors?\b)|command not found",
    re.MULTILINE,
)
_TELLING = re.compile(r"error|fail|exception|panic|fatal|assert|not found|cannot|denied", re.I)
_NAMED = re.compile(r"(?:Error|Exception|\berror(?:\[\w+\]| TS\d+)?|panic|fatal):")
# An edit moves them, and in a message they would send the agent to the wrong place.
_LINE_NUMBERS = re.compile(r"(?<=\w)(?::\d+){1,2}\b|(?<=\w)\(\d+,\d+\)|,? \(?lines? \d+\)?", re.I)
_VARYING = re.compile(
    r"0x[0-9a-f]+|\b\d+(?:\.\d+)? ?(?:ms|s|seconds?)\b|\d\d:\d\d:\d\d\S*|/tmp/\S+|\b[0-9a-f]{12,}\b"
)


def is_evident(output: str) -> bool:
    return bool(_EVIDENT.search(_COLOURS.sub("", output[-_TAIL:])))


def describe(output: str) -> tuple[str, str]:
    """A digest of all its error lines, and the line that says most.

    Fewer failing tests, or another value in an assertion, give another digest: that is progress.
    """
    lines = [
        " ".join(_LINE_NUMBERS.sub("", line[:_MAX_LINE]).split())
        for line in _COLOURS.sub("", output[-_TAIL:]).splitlines()
        if line.strip()
    ]
    telling = [*filter(_TELLING.search, lines)] or lines[-5:]
    named = [*filter(_NAMED.search, telling)]
    line = named[0] if named else telling[-1] if telling else ""
    return digest(*sorted({_VARYING.sub("", each) for each in telling})), line.removeprefix("E ")
