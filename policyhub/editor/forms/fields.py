"""Form fields that show a value of the policy format, and clean to one. Empty cleans to None."""

import json
import re
import shlex
from collections.abc import Iterable
from typing import Any

from django import forms

from policyhub.authoring import split_globs, yaml_writer
from policyhub.authoring.data_paths import as_list, as_map
from policyhub.authoring.document import parse
from policyhub.authoring.format import EXAMPLE
from policyhub.authoring.problems import Unreadable
from policyhub.authoring.shapes import Boolean, Choice, Many, Positive, Shape

CODE = {"class": "mono", "spellcheck": "false", "autocapitalize": "off", "autocomplete": "off"}


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


class Value(forms.Field):
    """One line of text."""

    hint = ""
    unfolds = True  # whether a value in it opens its folded group

    def shown(self, value: Any) -> Any:
        return as_text(value)

    def to_python(self, value: Any) -> Any:
        text = str(value or "").replace("\r\n", "\n")
        if "\0" in text:
            raise forms.ValidationError("Text cannot hold a NUL character.")
        return self.read(text) if text.strip() else None

    def read(self, text: str) -> Any:
        return text.strip()


class Code(Value):
    """One line whose spaces at the ends are kept, since they may matter, as in a regex."""

    widget = forms.TextInput(CODE)

    def read(self, text: str) -> Any:
        return text


class Prose(Value):
    widget = forms.Textarea({"rows": 2})


class Script(Value):
    widget = forms.Textarea(CODE | {"rows": 18})

    def read(self, text: str) -> Any:
        return text.rstrip() + "\n"


class Number(Value):
    widget = forms.TextInput({"inputmode": "decimal"})

    def read(self, text: str) -> Any:
        text = text.strip()
        if re.fullmatch(r"[1-9][0-9]{0,9}|(0|[1-9][0-9]{0,9})\.[0-9]{1,3}", text):
            return int(float(text)) if float(text).is_integer() else float(text)
        raise forms.ValidationError("Enter a number above 0.")


class Lines(Value):
    widget = forms.Textarea(CODE | {"rows": 1})
    hint = "One on each line."

    def shown(self, value: Any) -> Any:
        return "\n".join(map(self.line, as_list(value)))

    def read(self, text: str) -> Any:
        return [self.item(line.strip()) for line in text.split("\n") if line.strip()]

    def line(self, item: Any) -> str:
        return as_text(item)

    def item(self, line: str) -> Any:
        return line


class Positions(Lines):
    """A shell rule's `args`: one position on each line."""

    hint = "One word on each line; write alternatives as a | b."

    def line(self, item: Any) -> str:
        return " | ".join(map(as_text, as_list(item)))

    def item(self, line: str) -> Any:
        return re.split(r" +\| +", line) if " | " in line else line


class Examples(Lines):
    """A rule's examples: a command, `key: value` or a map on each line."""

    hint = ""

    def line(self, item: Any) -> str:
        example = item if isinstance(item, dict) else {"shell": item}
        key, value = next(iter(example.items()), ("", None))
        if len(example) != 1 or not isinstance(value, str) or not value.isprintable():
            return yaml_writer.inline(example)
        return value if key == "shell" and self._is_command(value) else f"{key}: {value}"

    def item(self, line: str) -> Any:
        if self._is_command(line):
            return line
        if not line.startswith("{"):
            key, _, value = line.partition(": ")
            return {key: value.strip()}
        try:
            return parse(line).plain()
        except Unreadable as error:
            raise forms.ValidationError(f"{line[:60]}: {error.problem.message}") from None

    @staticmethod
    def _is_command(line: str) -> bool:
        key, colon, _ = line.partition(": ")
        return not line.startswith("{") and not (colon and key in EXAMPLE.fields)


class Areas(Lines):
    """Supervision's areas: a name and its globs on each line."""

    hint = "One on each line, as name: glob, glob."

    def shown(self, value: Any) -> Any:
        areas = as_map(value).items()
        return "\n".join(f"{name}: {', '.join(map(as_text, as_list(it)))}" for name, it in areas)

    def read(self, text: str) -> Any:
        areas: dict[str, list[str]] = {}
        for line in super().read(text):
            name, _, globs = line.partition(":")
            if not (name.strip() and globs.strip(", ")):
                raise forms.ValidationError(f"Write {line[:60]} as name: glob, glob.")
            areas.setdefault(name.strip(), []).extend(split_globs(globs))
        return areas


class Argv(Code):
    """A list of words, typed as a command line."""

    hint = "Quote a word that holds spaces."

    def shown(self, value: Any) -> Any:
        words = map(as_text, as_list(value))
        return " ".join(it if re.fullmatch(r"[^\s'\"]+", it) else shlex.quote(it) for it in words)

    def read(self, text: str) -> Any:
        words = shlex.shlex(text, posix=True)
        # A backslash separates folders on Windows.
        words.whitespace_split, words.escape, words.commenters = True, "", ""
        try:
            return list(words)
        except ValueError:
            raise forms.ValidationError("A quote is never closed.") from None


class Select(Value):
    """A drop-down. It offers the draft's own value too, so that a wrong one is not replaced."""

    def __init__(self, options: Iterable[str], blank: str | None = "Default", **rest: Any) -> None:
        self.offered = [*([] if blank is None else [("", blank)]), *((it, it) for it in options)]
        super().__init__(widget=forms.Select(choices=self.offered), **rest)

    def shown(self, value: Any) -> Any:
        if value is not None and as_text(value) not in dict(self.offered):
            self.widget.choices = [*self.offered, (as_text(value), as_text(value))]
        return as_text(value)


class Checkboxes(Value):
    def __init__(self, options: Iterable[str | tuple[str, str]], **rest: Any) -> None:
        choices = [(it, it) if isinstance(it, str) else it for it in options]
        self.order = [value for value, _ in choices]
        super().__init__(widget=forms.CheckboxSelectMultiple(choices=choices), **rest)

    def shown(self, value: Any) -> Any:
        return [as_text(item).lower() for item in as_list(value)]

    def to_python(self, value: Any) -> Any:
        return [option for option in self.order if option in (value or ())] or None


class Checkbox(Value):
    widget = forms.CheckboxInput

    def shown(self, value: Any) -> Any:
        return as_text(value).lower() in ("true", "yes", "on")

    def to_python(self, value: Any) -> Any:
        return True if value else None


class Forbidding(Checkbox):
    """A box that is ticked for `false`."""

    def shown(self, value: Any) -> Any:
        return as_text(value).lower() in ("false", "no", "off")

    def to_python(self, value: Any) -> Any:
        return False if value else None


class ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True


def for_shape(shape: Shape) -> Value:
    """The usual field for a value of this shape."""
    if isinstance(shape, Many):
        if isinstance(shape.item, Choice):
            return Checkboxes(shape.item.options)
        return Positions() if isinstance(shape.item, Many) else Lines()
    if isinstance(shape, Choice):
        return Select(shape.options)
    return (
        Checkbox()
        if isinstance(shape, Boolean)
        else Number()
        if isinstance(shape, Positive)
        else Value()
    )
