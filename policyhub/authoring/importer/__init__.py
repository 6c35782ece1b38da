"""Turns an existing hooks.json, and the scripts beside it, into a policy set."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from agentclient.agents.cursor.config import ENTRY_KEYS, EVENTS
from agentclient.agents.cursor.hooks_file import entry_faults
from agentclient.errors import ClientError
from agentclient.hook_files import jsonc
from agentclient.hook_files.formats import Fault
from policyhub.authoring import yaml_writer
from policyhub.authoring.document import MAX_BYTES, decode
from policyhub.authoring.format import SCHEMA, check_name
from policyhub.authoring.hook_scripts import Finder
from policyhub.authoring.importer.scripts import Scripts, too_large
from policyhub.authoring.lint.hooks import EVENT_ALIASES
from policyhub.authoring.problems import Path, Unreadable, closest, format_path, quote
from policyhub.errors import Refused

MAX_FILE = 1024 * 1024
PLACEHOLDER_REPO = "git.example.com/team/repository"

_MAX_SHOWN = 20


@dataclass(frozen=True)
class Imported:
    text: str
    notes: list[str]  # what the author should look at; the text starts with them too


def import_hooks(
    source: bytes | str,
    find: Finder,
    *,
    name: str,
    layer: str = "enterprise",
    repos: Sequence[str] = (),
    repair: bool = False,
    uploaded: Collection[str] = (),
) -> Imported:
    """The text of a set with the hooks of a hooks.json, and the scripts that `find` has.

    Refuses a file that Cursor would drop; with `repair`, mends or leaves out its bad parts.
    `uploaded` names the files that came with it, so that one which is left over gets a note.
    """
    check_name(name)
    document, ambiguous = _read(source), set[str]()
    while True:
        # That two paths have led to one file shows only when all are read.
        scripts = Scripts(find, ambiguous)
        reader = _HooksReader(document, scripts, repair)
        hooks = reader.hooks()
        scripts.add_helpers()
        if not (shared := scripts.sharing_a_file()):
            break
        ambiguous |= shared
    if reader.faults and not repair:
        advice = (
            "Cursor drops a file like this whole. Mend it, or import it with the repair option."
        )
        raise Refused("\n".join([*reader.faults[:_MAX_SHOWN], advice]), field="file")
    notes = [*reader.faults, *scripts.notes(uploaded), *reader.notes]
    notes = list(dict.fromkeys(notes))
    if layer == "project" and not repos:
        repos = [PLACEHOLDER_REPO]
        notes.insert(
            0, "Replace the example under repos with the repositories that get these hooks."
        )
    if len(notes) > 5 * _MAX_SHOWN:
        notes[5 * _MAX_SHOWN :] = [f"And {len(notes) - 5 * _MAX_SHOWN:,} more."]
    parts = {"repos": list(repos), "hooks": hooks, "scripts": scripts.bodies}
    data = {"schema": SCHEMA, "name": name, "layer": layer} | {k: v for k, v in parts.items() if v}
    text = "".join(f"# {_one_line(note)}\n" for note in notes) + yaml_writer.document(data)
    if len(text.encode()) > MAX_BYTES:
        raise too_large()
    return Imported(text, [_one_line(note) for note in notes])


def _one_line(note: str) -> str:
    return "".join(char if char.isprintable() else " " for char in note)


def _read(source: bytes | str) -> jsonc.Document:
    try:
        found = jsonc.Document(decode(source, MAX_FILE, "A hooks.json"))
    except Unreadable as error:
        raise Refused(str(error), code=error.problem.code, field="file") from None
    except ClientError as error:
        raise Refused(f"The file {error}.", field="file") from None
    if not isinstance(found.value, dict) or not isinstance(found.value.get("hooks"), dict):
        message = 'line 1, hooks: The file needs "hooks", an object keyed by event.'
        raise Refused(message, field="file")
    return found


class _HooksReader:
    def __init__(self, document: jsonc.Document, scripts: Scripts, repair: bool) -> None:
        self.document = document
        self.scripts = scripts
        self.repair = repair
        self.faults: list[str] = []
        self.notes: list[str] = []

    def hooks(self) -> dict[str, list[dict[str, Any]]]:
        if self.document.value.get("version") != 1:
            self.notes.append('The file lacks "version": 1, so Cursor may not have been using it.')
        hooks: dict[str, list[dict[str, Any]]] = {}
        for key, listed in self.document.value["hooks"].items():
            if event := self.event(key):
                for path, entry in self.entries(("hooks", key), listed):
                    if converted := self.convert(path, entry):
                        hooks.setdefault(event, []).append(converted)
        return hooks

    def fault(self, path: Path, message: str, repaired: str = "It was left out.") -> None:
        # Finding a line costs a pass over the file, so only the first few get one.
        line = f"line {self.line(path)}, " if len(self.faults) < _MAX_SHOWN else ""
        self.faults.append(
            f"{line}{format_path(path)}: {message} {repaired * self.repair}".rstrip()
        )

    def line(self, path: Path) -> int:
        start, value = 0, self.document.value
        for depth, step in enumerate(path):
            items = self.document.items(path[:depth]) if isinstance(value, dict | list) else []
            found = [item.start for item in items if item.key == step]
            if not found:
                break
            start, value = found[-1], value[step]
        return self.document.text.count("\n", 0, start) + 1

    def event(self, key: str) -> str | None:
        if key in EVENTS:
            return key
        sure = next((event for event in EVENTS if event.lower() == key.lower()), None)
        if "file" not in key.lower():  # their nearest event fires for every tool
            sure = sure or EVENT_ALIASES.get(key.lower())
        near = sure or (closest(key, EVENTS) if len(self.faults) < _MAX_SHOWN else None)
        message = "Cursor has no such event." + (f" Did you mean {near}?" if near else "")
        self.fault(
            ("hooks", key), message, f"It was taken as {sure}." if sure else "It was left out."
        )
        return sure

    def entries(self, path: Path, listed: Any) -> Iterator[tuple[Path, Any]]:
        if not isinstance(listed, list):
            self.fault(path, "This must be a list of entries.", "It was taken as one entry.")
            listed = [listed]
        for index, entry in enumerate(listed):
            where = (*path, index)
            if isinstance(entry, str):
                self.fault(where, "An entry must be an object.", "It was taken as a command.")
                yield where, {"command": entry}
            elif (
                isinstance(entry, dict)
                and isinstance(entry.get("hooks"), list)
                and "command" not in entry
            ):
                message = "This is Claude Code's nesting, which Cursor does not read here."
                self.fault(
                    where, message, "It was flattened; check that it speaks Cursor's protocol."
                )
                outer = {"matcher": entry["matcher"]} if "matcher" in entry else {}
                for at, inner in enumerate(entry["hooks"]):
                    yield (*where, "hooks", at), outer | inner if isinstance(inner, dict) else inner
            else:
                yield where, entry

    def convert(self, path: Path, entry: Any) -> dict[str, Any] | None:
        fault: Fault | None = next(entry_faults(entry), None)
        if fault:
            self.fault((*path, *fault.path), f"This {fault.message}.", "The entry was left out.")
            return None
        if "policyhub" in entry:
            self.notes.append("Entries that policyhub itself wrote were left out.")
            return None
        is_prompt = entry.get("type") == "prompt"
        unused = ("command",) if is_prompt else ("type", "prompt", "model")
        kept = {key: entry[key] for key in ENTRY_KEYS if key in entry and key not in unused}
        for key in entry:
            if key not in kept and key != "type":
                self.notes.append(f"Cursor ignores {quote(key)} in an entry, so it was left out.")
        if kept.get("model") == "":
            del kept["model"]
        if is_prompt or not (own := self.scripts.entry_for(kept["command"])):
            return kept
        del kept["command"]
        return own | kept
