"""The parts that the format is described with. Each reads a value, and gives its JSON Schema."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from policyhub.authoring.document import Node
from policyhub.authoring.problem_log import ProblemLog
from policyhub.authoring.problems import Path, quote, suggest

Schema: TypeAlias = dict[str, Any]
# A part of a set after reading: only the fields that were written, each in its normal form.
Written: TypeAlias = dict[str, Any]


class Shape(ABC):
    @abstractmethod
    def read(self, node: Node, path: Path, log: ProblemLog) -> Any:
        """The value in its one normal form, or None after noting what is wrong with it."""

    @abstractmethod
    def schema(self) -> Schema: ...


def _expect(what: str, node: Node, path: Path, log: ProblemLog, fix: str = "") -> None:
    if isinstance(node.value, str):
        found = "nothing" if node.is_null or not node.value.strip() else quote(node.value)
    else:
        found = "a list" if isinstance(node.value, list) else "a map"
    log.error(path, "invalid-value", f"Expected {what}, not {found}.", fix or f"Give {what}.")


def _warn_of_comment(node: Node, path: Path, log: ProblemLog) -> None:
    if node.lost:
        left = f"only {quote(str(node.value))}" if node.value else "empty"
        message = f"YAML reads {quote(node.lost)} as a comment, so this is {left}."
        fix = "Put the whole text in quotes. If it is a comment, put a space after the #."
        log.warn(path, "read-as-comment", message, fix)


@dataclass
class Text(Shape):
    pattern: str = ""
    rule: str = ""  # the pattern, in words
    longest: int = 0
    blank: bool = False
    word: bool = False  # a name or glob, which a # after a space is hardly meant to continue

    def read(self, node: Node, path: Path, log: ProblemLog) -> str | None:
        text = node.value
        if not (text and (self.word or self.pattern)):
            _warn_of_comment(node, path, log)
        if node.unclosed:
            message = "This quote is only closed on a later line, so it takes in the lines between."
            log.warn(path, "unclosed-quote", message, "Close it, or indent its other lines.")
        if not isinstance(text, str):
            _expect("text", node, path, log, "Quote text that holds braces, brackets or `: `.")
        # A plain ~ is the home folder far more often than it is YAML's null.
        elif not self.blank and (not text.strip() or (node.is_null and text != "~")):
            _expect("text", node, path, log, "Fill it in, or remove it.")
        elif "\0" in text:
            log.error(path, "invalid-value", "Text cannot hold a NUL character.", "Remove it.")
        elif self.longest and len(text) > self.longest:
            message = f"This is limited to {self.longest:,} characters."
            log.error(path, "limit", message, "Shorten it.")
        elif self.pattern and not re.fullmatch(self.pattern, text):
            log.error(path, "invalid-value", f"{quote(text)} cannot be used here.", self.rule)
        else:
            return text
        return None

    def schema(self) -> Schema:
        limits = {
            "pattern": self.pattern and f"^(?:{self.pattern})$",
            "minLength": 0 if self.blank else 1,
            "maxLength": self.longest,
        }
        # Other YAML readers see a number in the flag -9.
        kinds = {"type": ["string", "number", "boolean"]}
        return kinds | {key: value for key, value in limits.items() if value}


@dataclass
class Choice(Shape):
    options: Sequence[str]

    def read(self, node: Node, path: Path, log: ProblemLog) -> str | None:
        word = node.value.lower() if isinstance(node.value, str) else ""
        if word in self.options:
            return word
        _expect(f"one of {', '.join(self.options)}", node, path, log, suggest(word, self.options))
        return None

    def schema(self) -> Schema:
        return {"enum": list(self.options)}


class Boolean(Shape):
    _WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

    def read(self, node: Node, path: Path, log: ProblemLog) -> bool | None:
        value = self._WORDS.get(node.value.lower()) if isinstance(node.value, str) else None
        if value is None:
            _expect("true or false", node, path, log)
        return value

    def schema(self) -> Schema:
        return {"type": "boolean"}


@dataclass
class Positive(Shape):
    what: str
    whole: bool = False
    nullable: bool = False

    def read(self, node: Node, path: Path, log: ProblemLog) -> float | None:
        if self.nullable and node.is_null:
            return None
        text = node.value if isinstance(node.value, str) else ""
        number = float(text) if re.fullmatch(r"[0-9]{1,12}(\.[0-9]{1,12})?", text) else 0.0
        if number > 0 and (number.is_integer() or not self.whole):
            return int(number) if number.is_integer() else number
        _expect(self.what, node, path, log)
        return None

    def schema(self) -> Schema:
        kind = "integer" if self.whole else "number"
        return {"type": [kind, "null"] if self.nullable else kind, "exclusiveMinimum": 0}


@dataclass
class SchemaVersion(Shape):
    current: int

    def read(self, node: Node, path: Path, log: ProblemLog) -> int | None:
        if node.value == str(self.current):
            return self.current
        fix = f"Write `schema: {self.current}`, or upgrade policyhub to read a newer format."
        _expect(str(self.current), node, path, log, fix)
        return None

    def schema(self) -> Schema:
        return {"const": self.current}


class PackVersion(Shape):
    def read(self, node: Node, path: Path, log: ProblemLog) -> int | None:
        text = node.value if isinstance(node.value, str) else ""
        if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
            fix = "Write a number such as 2, or leave it out to have one chosen."
            _expect("a whole number above 0", node, path, log, fix)
        elif node.style:
            _expect("a number", node, path, log, f"Write {text} without quotes.")
        else:
            return int(text)
        return None

    def schema(self) -> Schema:
        return {"type": "integer", "minimum": 1}


class Anything(Shape):
    def read(self, node: Node, path: Path, log: ProblemLog) -> Any:
        return node.plain()

    def schema(self) -> Schema:
        return {}


@dataclass
class Many(Shape):
    """A list, for which a single value may stand. A faulty item keeps its place, as None."""

    item: Shape
    empty: bool = False

    def read(self, node: Node, path: Path, log: ProblemLog) -> list[Any]:
        if not isinstance(node.value, list):
            if self.empty and node.is_null:
                if isinstance(self.item, Text) and not node.value:
                    _warn_of_comment(node, path, log)
                return []
            return [self.item.read(node, (*path, 0), log)]
        if not node.value and not self.empty:
            message = "An empty list matches nothing."
            log.error(path, "invalid-value", message, "Fill it in, or remove the field.")
        return [self.item.read(item, (*path, at), log) for at, item in enumerate(node.value)]

    def schema(self) -> Schema:
        item = self.item.schema()
        if self.empty:
            return {"anyOf": [item, {"type": ["array", "null"], "items": item}]}
        return {"anyOf": [item, {"type": "array", "items": item, "minItems": 1}]}


@dataclass
class Table(Shape):
    """A map with keys of the author's choosing."""

    item: Shape
    known: Sequence[str] = ()  # offered by editors; the lint judges other keys

    def read(self, node: Node, path: Path, log: ProblemLog) -> dict[str, Any]:
        if not isinstance(node.value, dict):
            if not node.is_null:
                _expect("a map of names to values", node, path, log)
            return {}
        return {key: self.item.read(item, (*path, key), log) for key, item in node.value.items()}

    def schema(self) -> Schema:
        names = {"propertyNames": {"enum": list(self.known)}} if self.known else {}
        return {"type": ["object", "null"], "additionalProperties": self.item.schema(), **names}


@dataclass
class Record(Shape):
    fields: dict[str, tuple[Shape, str]]  # each with its description
    required: Sequence[str] = ()
    one_of: Sequence[str] = ()  # exactly one of these must be given
    short: str = ""  # the field that a value other than a map stands for
    others: Shape | None = None  # reads keys that are not listed; without it they are errors
    hints: dict[str, str] = field(default_factory=dict)  # the fix for a well-known wrong key
    empty: bool = False  # whether nothing may stand for a map with no fields

    def read(self, node: Node, path: Path, log: ProblemLog) -> dict[str, Any] | None:
        if not isinstance(node.value, dict):
            if self.empty and node.is_null:
                return {}
            if self.short:
                return {self.short: self.fields[self.short][0].read(node, path, log)}
            fix = f"Write a map with fields such as {', '.join(list(self.fields)[:4])}."
            _expect("a map", node, path, log, fix)
            return None
        found = {}
        for key, item in node.value.items():
            if shape := self.fields[key][0] if key in self.fields else self.others:
                found[key] = shape.read(item, (*path, key), log)
            else:
                fix = self.hints.get(key) or suggest(key, self.fields)
                log.error((*path, key), "unknown-key", f"{quote(key)} is not a field here.", fix)
        self._check_presence(found, path, log)
        return found

    def _check_presence(self, found: dict[str, Any], path: Path, log: ProblemLog) -> None:
        for key in self.required:
            if key not in found:
                fix = f"Add {key}. {self.fields[key][1]}"
                log.error((*path, key), "missing-key", f"{key} is required.", fix)
        given = [key for key in self.one_of if key in found]
        if self.one_of and len(given) != 1:
            message = f"Exactly one of {', '.join(self.one_of)} is required."
            fix = f"Split {' and '.join(given)} into entries of their own." if given else "Add one."
            log.error(path, "invalid-value", message, fix)

    def schema(self) -> Schema:
        schema: Schema = {
            "type": ["object", "null"] if self.empty else "object",
            "properties": {
                key: {"description": description, **shape.schema()}
                for key, (shape, description) in self.fields.items()
            },
            "additionalProperties": self.others.schema() if self.others else False,
        }
        if self.required:
            schema["required"] = list(self.required)
        if self.one_of:
            schema["oneOf"] = [{"required": [key]} for key in self.one_of]
        return {"anyOf": [self.fields[self.short][0].schema(), schema]} if self.short else schema


WORDS = Many(Text(word=True))
PHRASES = Many(Text())
FLAGS = Many(Text(r"[-/+].*", "A flag starts with a dash; other words go under args."))
