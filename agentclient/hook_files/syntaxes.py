"""Edits of single values in JSON, TOML and Markdown, which leave the rest of the text as it is.

Text that cannot be parsed or edited raises ClientError.
"""

import json
import re
import secrets
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache, partial
from typing import Any, Protocol, TypeAlias

from agentclient.errors import ClientError
from agentclient.hook_files import jsonc, toml_hooks
from agentclient.hook_files.formats import MARK, value_at
from agentclient.hook_files.jsonc import Document, UnparseableError

Keys: TypeAlias = tuple[str, ...]
PASSAGE: Keys = (MARK,)  # the one value that a Markdown file has
_LONG = 20_000


class Syntax(Protocol):
    empty: str

    def parse(self, text: str) -> dict[str, Any]: ...

    def source(self, text: str, keys: Keys) -> str:
        """A value as the text spells it."""

    def put(self, text: str, keys: Keys, value: Any, source: str = "") -> str:
        """The text with this value, spelt as `source` if that is given. Its parent is there."""

    def delete(self, text: str, keys: Keys) -> str: ...


class _Json:
    empty = "{}\n"

    def parse(self, text: str) -> dict[str, Any]:
        try:
            value = json.loads(text)  # many times as quick
        except (ValueError, RecursionError):
            value = _document(text).value
        if not isinstance(value, dict):
            raise UnparseableError("must be a JSON object")
        return value

    def source(self, text: str, keys: Keys) -> str:
        document = _document(text)
        return document.source(document.item(keys))

    def put(self, text: str, keys: Keys, value: Any, source: str = "") -> str:
        document = _document(text)
        holder = value_at(document.value, keys[:-1])
        old = holder.get(keys[-1])
        if keys[-1] not in holder:
            member = jsonc.member(keys[-1], source or json.dumps(value))
            return document.append(keys[:-1], [member]).text
        if not source and isinstance(old, list) and isinstance(value, list):
            gone, added = _difference(old, value)
            shorter = document.remove((*keys, index) for index in gone)
            return shorter.append(keys, [*map(json.dumps, added)]).text
        item = document.item(keys)
        return text[: item.value_start] + (source or json.dumps(value)) + text[item.end :]

    def delete(self, text: str, keys: Keys) -> str:
        return _document(text).remove([keys]).text


class _Toml:
    empty = ""

    def parse(self, text: str) -> dict[str, Any]:
        return toml_hooks.parse(text)

    def source(self, text: str, keys: Keys) -> str:
        holder = value_at(toml_hooks.editable(text), keys[:-1])
        # Indexing would give a plain bool, which has no spelling.
        found = holder[keys[-1]]
        return json.dumps(found) if isinstance(found, bool) else str(found.as_string())

    def put(self, text: str, keys: Keys, value: Any, source: str = "") -> str:
        import tomlkit

        document = toml_hooks.editable(text)
        holder = value_at(document, keys[:-1])
        old = value_at(self.parse(text), keys)
        try:
            if not source and isinstance(old, list) and isinstance(value, list):
                gone, added = _difference(old, value)
                for index in reversed(gone):
                    del holder[keys[-1]][index]
                for item in added:
                    holder[keys[-1]].append(item)
            elif source or not isinstance(value, dict):
                holder[keys[-1]] = tomlkit.value(source) if source else value
            elif (longer := self._with_table(text, keys, value)) is not None:
                return longer
            else:
                holder[keys[-1]] = _inline(value)
        except (ValueError, tomlkit.exceptions.TOMLKitError) as error:
            raise ClientError(f"cannot be edited: {error}") from None
        return str(document.as_string())

    def _with_table(self, text: str, keys: Keys, value: Any) -> str | None:
        """The text with a new table at its end, or None if its parent is an inline one."""
        import tomlkit

        for key in reversed(keys):
            value = {key: value}
        longer = _with_block(text, tomlkit.dumps(value))
        try:
            self.parse(longer)
        except ClientError:
            return None
        return longer

    def delete(self, text: str, keys: Keys) -> str:
        document = toml_hooks.editable(text)
        del value_at(document, keys[:-1])[keys[-1]]
        return toml_hooks.with_lost_comments(text, document.as_string())


class _Markdown:
    empty = ""
    _START = f"<!-- {MARK}: start of the company's instructions. Changes here are undone. -->"
    _END = f"<!-- {MARK}: end -->"
    _MARKER = re.compile(rf"^<!-- {MARK}: (start|end)\b.*-->(?:\r?\n|\Z)", re.MULTILINE)

    def parse(self, text: str) -> dict[str, Any]:
        if markers := self._markers(text):
            passage = text[markers[0].end() : markers[1].start()]
            return {MARK: passage.replace("\r\n", "\n").removesuffix("\n")}
        return {}

    def source(self, text: str, keys: Keys) -> str:
        return ""

    def put(self, text: str, keys: Keys, value: Any, source: str = "") -> str:
        return _with_block(self.delete(text, keys), f"{self._START}\n{value}\n{self._END}\n")

    def delete(self, text: str, keys: Keys) -> str:
        if not (markers := self._markers(text)):
            return text
        before, after = text[: markers[0].start()], text[markers[1].end() :]
        return re.sub(r"(?<=\n)\r?\n\Z", "", before) + after

    def _markers(self, text: str) -> list[re.Match[str]]:
        markers = list(self._MARKER.finditer(text))
        if [marker[1] for marker in markers] not in ([], ["start", "end"]):
            raise ClientError(f"needs one `{MARK}: start` line and one `{MARK}: end` line, or none")
        return markers


JSON: Syntax = _Json()
TOML: Syntax = _Toml()
MARKDOWN: Syntax = _Markdown()


def syntax_of(path: str) -> Syntax:
    if path.endswith((".json", ".jsonc")):
        return JSON
    return TOML if path.endswith(".toml") else MARKDOWN


def folded(syntax: Syntax, text: str, kept: Collection[str]) -> tuple[str, Callable[[str], str]]:
    """A short text to edit in place of a long one, and the function that makes the result whole.

    Each long value under a key that is not `kept` is left out, so that many edits cost as one.
    """
    if syntax is not JSON or len(text) < _LONG:
        return text, lambda edited: edited
    JSON.parse(text)
    token, at = secrets.token_hex(16), 0
    pieces, sources = list[str](), list[str]()
    for item in _document(text).items(()):
        if item.key not in kept and item.end - item.value_start > _LONG // 100:
            pieces += [text[at : item.value_start], f'"{token}{len(sources)}"']
            sources.append(text[item.value_start : item.end])
            at = item.end
    stand_in = re.compile(rf'"{token}(\d+)"')
    return "".join(pieces) + text[at:], partial(stand_in.sub, lambda it: sources[int(it[1])])


def as_passage(text: str) -> str:
    """The text as a passage holds it, where none of its lines can pass for a marker."""
    return re.sub(r"\r+\n", "\n", text).rstrip("\r\n").replace(f"<!-- {MARK}:", f"<!--  {MARK}:")


def _with_block(text: str, block: str) -> str:
    """The text, an empty line, and the block with the text's line ends."""
    block = ("" if not text else "\n" if text.endswith("\n") else "\n\n") + block
    return text + (block.replace("\n", "\r\n") if "\r\n" in text else block)


def _inline(value: Any) -> Any:
    import tomlkit

    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(inner) for key, inner in value.items()})
        return table
    return value


@lru_cache(maxsize=1)
def _document(text: str) -> Document:
    """The parsed text. The last is kept, since a file can have megabytes and gets many looks."""
    return Document(text)


def _difference(old: Sequence[Any], new: Sequence[Any]) -> tuple[list[int], Sequence[Any]]:
    """The indexes to remove from a list, and the items to add at its end, to get the new one."""
    gone, kept = [], 0
    for index, item in enumerate(old):
        if kept < len(new) and item == new[kept]:
            kept += 1
        else:
            gone.append(index)
    return gone, new[kept:]
