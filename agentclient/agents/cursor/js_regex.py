"""Whether `new RegExp(pattern)` would throw: ECMAScript's grammar with no flags (its Annex B)."""

import re

_QUANTIFIER = re.compile(r"(?:[*+?]|\{([0-9]+)(?:,([0-9]*))?\})\??")
_OPENER = re.compile(r"\((?:\?(?:(<?[=!]|:)|<([^>]{0,1000})>|([ims]*-?[ims]*):))?")
_REFERENCE = re.compile(r"\\k<([^>]{0,1000})>")
_CLASS_ESCAPE = re.compile(
    r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|([0-3][0-7]{0,2}|[4-7][0-7]?)|c([A-Za-z0-9_])|(.))",
    re.DOTALL,
)
_CONTROLS = {"b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13}


class _InvalidError(Exception):
    pass


def syntax_error(pattern: str, *, lenient: bool = False) -> str | None:
    # JavaScript reads a pattern as UTF-16 code units, which decides the order of a range's ends.
    units = memoryview(pattern.encode("utf-16", "surrogatepass")).cast("H")[1:]
    try:
        _SyntaxChecker("".join(map(chr, units)), lenient).read()
    except _InvalidError as error:
        return str(error)
    return None


class _SyntaxChecker:
    def __init__(self, text: str, lenient: bool) -> None:
        self.text = text
        self.lenient = lenient
        self.at = 0
        self.open_groups: list[bool] = []  # whether each may be repeated once closed
        self.names: set[str] = set()
        self.references: list[str] = []

    def read(self) -> None:
        repeatable = False
        while self.at < len(self.text):
            if quantifier := _QUANTIFIER.match(self.text, self.at):
                self.repeat(quantifier, repeatable)
                repeatable = False
            else:
                repeatable = self.term()
        if self.open_groups:
            raise _InvalidError("a ( is never closed")
        if self.names and not self.names.issuperset(self.references):
            raise _InvalidError("\\k names no group")

    def repeat(self, quantifier: re.Match[str], repeatable: bool) -> None:
        if not repeatable:
            raise _InvalidError(f"{quantifier[0][:20]} has nothing to repeat")
        if quantifier[2] and float(quantifier[1]) > float(quantifier[2]):
            raise _InvalidError("the numbers in {} are out of order")
        self.at = quantifier.end()

    def term(self) -> bool:
        """Read one term, and say whether a quantifier may follow it."""
        char = self.text[self.at]
        if char == "(":
            self.group()
            return False
        if char == "\\":
            return self.escape()
        self.at += 1
        if char == ")":
            if not self.open_groups:
                raise _InvalidError("a ) closes no group")
            return self.open_groups.pop()
        if char == "[":
            self.character_class()
        return char not in "|^$"

    def group(self) -> None:
        opener = _OPENER.match(self.text, self.at)
        assert opener is not None
        kind, name, flags = opener.groups()
        if self.text.startswith("(?", self.at) and opener[0] == "(":
            raise _InvalidError(f"JavaScript has no {self.text[self.at : self.at + 4]} group")
        if name is not None:
            if not name.replace("$", "_").isidentifier():
                raise _InvalidError(f"{name[:20]!r} is not a valid group name")
            if name in self.names and not self.lenient:
                raise _InvalidError(f"two groups are named {name[:20]}")
            self.names.add(name)
        if flags and not (self.lenient and flags != "-" and len(set(flags)) == len(flags)):
            raise _InvalidError(f"only recent JavaScript engines can have a {opener[0][:9]} group")
        self.open_groups.append(kind not in ("<=", "<!"))
        self.at = opener.end()

    def escape(self) -> bool:
        char = self.text[self.at + 1 : self.at + 2]
        if not char:
            raise _InvalidError("it ends in a backslash")
        if char == "k":
            reference = _REFERENCE.match(self.text, self.at)
            self.references.append(reference[1] if reference else "")
        self.at += 2
        return char not in "bB"

    def character_class(self) -> None:
        self.at += self.text.startswith("^", self.at)
        while not self.text.startswith("]", self.at):
            low = self.class_atom()
            if self.text.startswith("-", self.at) and not self.text.startswith("-]", self.at):
                self.at += 1
                high = self.class_atom()
                if low is not None and high is not None and low > high:
                    raise _InvalidError("a range in [] is out of order")
        self.at += 1

    def class_atom(self) -> int | None:
        """One member's code unit, or None for a set such as \\d."""
        if self.at >= len(self.text):
            raise _InvalidError("a [ is never closed")
        escape = _CLASS_ESCAPE.match(self.text, self.at)
        if escape is None or escape[5] == "c":
            self.at += 1
            return ord(self.text[self.at - 1])
        self.at = escape.end()
        byte, unit, octal, control, other = escape.groups()
        if other == "k":
            self.references.append("")
        if other:
            return None if other in "dDsSwW" else _CONTROLS.get(other, ord(other))
        if control:
            return ord(control) % 32
        return int(octal, 8) if octal else int(byte or unit, 16)
