"""Trailing commas in JSON with comments, which some agents allow and `jsonc` does not."""

import re

_COMMENT = r"//[^\r\n]*+|(?>/\*.*?(?:\*/|\Z))"
# Strings and comments are matched only to be passed over.
_TOKEN = re.compile(rf'"(?:[^"\\]++|\\.)*"?|{_COMMENT}|,(?=(?:\s++|{_COMMENT})*[\]}}])', re.S)


def remove(text: str) -> str:
    """The text without the commas that stand before a closing bracket."""
    return _TOKEN.sub(lambda token: "" if token[0] == "," else token[0], text)
