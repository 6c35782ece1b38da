"""Places where YAML reads a `#` or a quote in a way that its author hardly meant."""

import re

_HASH_WORD = re.compile(r"([ \t]+|[ \t]*\n *)(#[^\s#].*)")
_AFTER_A_VALUE = re.compile(r"[ \t]*(?:[,\]}]|$)|[ \t]+#", re.MULTILINE)
_ENTRY = re.compile(r"\n( *)(-(?= )|[\w.-]+:(?!\S))")
_LEAD = re.compile(r"( *)(?:- +)*")


def lost_to_comment(text: str, start: int, end: int) -> str:
    """The comment after the unquoted value at start:end, if it looks like more of the value.

    A comment's # is followed by a space, and a channel's or a ticket's is not.
    """
    found = _HASH_WORD.match(text, end)
    if not found:
        return ""
    space, comment = found.groups()
    if "\n" in space:
        continues = len(space.partition("\n")[2]) > _depth(text, start)
        return comment if continues and not re.match(r"#(-|\S+:)", comment) else ""
    return comment if space == " " or start == end else ""


def swallows_entries(text: str, start: int, end: int) -> bool:
    """Whether the quoted text at start:end takes in lines that look like the document's own."""
    entries = [*_ENTRY.finditer(text, start, end)]
    depth = _depth(text, start) if entries else 0
    return any(len(entry[1]) <= depth for entry in entries)


def is_unclosed(text: str, start: int, end: int) -> bool:
    """Whether the quoted text at start:end only ends at a quote that is meant for another."""
    return not _AFTER_A_VALUE.match(text, end) or swallows_entries(text, start, end)


def _depth(text: str, at: int) -> int:
    """The column of the key, or else of the dash, that leads the line."""
    lead = _LEAD.match(text, text.rfind("\n", 0, at) + 1)
    assert lead is not None
    return len(lead[1] if lead.end() == at else lead[0])
