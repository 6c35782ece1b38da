"""Gathers the scripts of an import, and notes each file that does not come along."""

import re
import shlex
from collections import defaultdict, deque
from collections.abc import Collection
from functools import cache
from typing import Any

from policyhub.authoring.document import MAX_BYTES, decode
from policyhub.authoring.hook_scripts import Finder, FoundFile, normal_path
from policyhub.authoring.importer import commands, dependencies
from policyhub.authoring.lint.portability import script_system, valid_script_name
from policyhub.authoring.problems import Unreadable, quote
from policyhub.errors import Refused

_SYSTEMS = {"unix": ["linux", "macos"], "windows": ["windows"]}
_OWN_LOCATION = re.compile(r"dirname|PSScriptRoot|__file__|import\.meta|%~dp0")
_OWN_LOCATION_IN_CODE = re.compile(r"__dirname|__file__|import\.meta")
_UNQUOTED_LOCATION = re.compile(r"dirname \$\{?(0|BASH_SOURCE)|(source|\.) \$(\(dirname|\{0%)")
_ENVIRONMENT_FILE = re.compile(r"(^|/)\.env[^/]*$|\.env$")


def too_large() -> Refused:
    return Refused("With its scripts, the set would pass the limit of 2 MB.", code="limit")


class Scripts:
    """The scripts gathered so far. A path in `ambiguous` gets no file: it may mean another."""

    def __init__(self, find: Finder, ambiguous: Collection[str]) -> None:
        self.bodies: dict[str, str] = {}
        self._find = cache(find)
        self._ambiguous = ambiguous
        self._names: dict[str, str] = {}  # by the file's place
        self._paths: dict[str, dict[str, FoundFile]] = defaultdict(dict)  # likewise
        self._unread: deque[tuple[str, str]] = deque()
        self._missing: list[str] = []
        self._remarks: list[str] = []

    def entry_for(self, command: str) -> dict[str, Any] | None:
        """The fields of a `script` entry that does what the command does, if there can be one."""
        call = commands.plain_call(command)
        if call and (name := self._add(call.path)):
            self._note_files(" ".join([*call.interpreter, *call.args]))
            system = script_system(name, self.bodies[name], call.interpreter)
            own = {"script": name, "interpreter": call.interpreter, "args": call.args}
            own["os"] = _SYSTEMS.get(system or "", [])
            return {key: value for key, value in own.items() if value}
        calls = commands.calls(command)
        can_move = not call and commands.can_run_in_bash(command)
        names = {it.path: name for it in calls if can_move and (name := self._add(it.path))}
        paths = {it.path for it in calls}
        for path in sorted(paths - names.keys()):
            self._note_missing("A command", path)
        moved = [word for word in commands.words(command) if normal_path(word.text) in paths]
        self._note_files(_replaced(command, {(word.start, word.end): "" for word in moved}))
        return self._in_bash(command, calls, names) if names else None

    def _in_bash(
        self, command: str, calls: list[commands.ScriptCall], names: dict[str, str]
    ) -> dict[str, Any]:
        """An entry that runs the command by `bash -c`, which takes the script's path as $0."""
        first = next(iter(names.values()))
        direct = {call.file for call in calls if call.is_direct}
        changes = {}
        for word in commands.words(command):
            if name := names.get(normal_path(word.text)):
                # As in the client, since the scripts' folder may be mounted noexec.
                runner = _runner(self.bodies[name]) if word in direct else ""
                path = '"$0"' if name == first else f'"${{0%/*}}/{name}"'
                changes[word.start, word.end] = f"{runner} {path}".lstrip()
        self._remarks.append(
            f"The command that runs {first} needs a shell, so it now runs in bash, on Linux and "
            "macOS only."
        )
        line = _replaced(command, changes)
        return {"script": first, "interpreter": ["bash", "-c", line], "os": _SYSTEMS["unix"]}

    def add_helpers(self) -> None:
        """Adds what the scripts load. A set's scripts share one folder, so paths are respelt."""
        while self._unread:
            path, name = self._unread.popleft()
            body, changes = self.bodies[name], {}
            references = dependencies.references(path, body)
            for paths, span, spelling in references:
                wanted = next(filter(self._find, paths), paths[0])
                helper = self._add(wanted, rename=bool(span)) if spelling else None
                if not helper:
                    # A script may well name itself in its messages.
                    if wanted != path:
                        self._note_missing(name, wanted)
                elif span:
                    old, new = body[slice(*span)], spelling.format(helper)
                    if old not in (new, new.removesuffix(".js")):
                        changes[span] = new
                        self._remarks.append(f"In {name}, {old} became {new}.")
            self.bodies[name] = _replaced(body, changes)
            if _UNQUOTED_LOCATION.search(body):
                self._remarks.append(
                    f"Put quotes around $0 and its folder in {name}: on macOS the path has a space."
                )
            if (_OWN_LOCATION_IN_CODE if references else _OWN_LOCATION).search(body):
                self._remarks.append(
                    f"{name} may use files near it. Only the set's scripts go with it."
                )

    def sharing_a_file(self) -> set[str]:
        """The paths that were only guessed to mean a file which another path has led to."""
        shared = (paths for paths in self._paths.values() if len(paths) > 1)
        return {path for paths in shared for path, found in paths.items() if not found.exact}

    def notes(self, uploaded: Collection[str]) -> list[str]:
        """The notes for the author. Missing files come first: a hook without them fails open."""
        left = [name for name in uploaded if name not in self._names]
        unused = (f"The uploaded {quote(name)} is not in the set." for name in left)
        return [*self._missing, *unused, *self._remarks]

    def _add(self, path: str, *, rename: bool = True) -> str | None:
        """The file's name in the set, or None if it cannot be there."""
        found = self._find(path)
        if found is None or self._why_not_importable(path):
            return None
        own = path.rpartition("/")[2]
        name = self._names.get(found.place) or self._free_name(own)
        if name != own and not rename:
            return None
        self._paths[found.place][path] = found
        if found.place not in self._names:
            self._names[found.place], self.bodies[name] = name, _text_of(found.data)
            self._unread.append((path, name))
            if sum(map(len, self.bodies.values())) > MAX_BYTES:
                raise too_large()
        return name

    def _free_name(self, own: str) -> str:
        name = stem = re.sub(r"[^A-Za-z0-9._-]", "-", own).strip(".-")[-90:].strip(".-")
        taken, number = set(map(str.lower, self.bodies)), 1
        while not valid_script_name(name) or name.lower() in taken:
            number += 1
            name = f"{number}-{stem or 'script'}"
        return name

    def _why_not_importable(self, path: str) -> str:
        found = self._find(path)
        if found is None:
            return "it was not found"
        if path in self._ambiguous:
            return "another path ends in the same name, and the file at hand may be that one's"
        if _ENVIRONMENT_FILE.search(path):
            return "it may hold secrets, and anyone at a laptop can read a set"
        return "" if found.place in self._names or _text_of(found.data) else "it is no text file"

    def _note_files(self, text: str) -> None:
        for path in commands.paths_in(text):
            if commands.SCRIPT_SUFFIX.search(path) or self._find(path):
                self._note_missing("A command", path)

    def _note_missing(self, user: str, path: str) -> None:
        why = (
            self._why_not_importable(path) or "the import cannot carry a file that is used this way"
        )
        self._missing.append(
            f"{user} uses {quote(path)}, which was not imported: {why}. "
            "Add it under scripts and use it from there, or put it on each device."
        )


def _runner(body: str) -> str:
    line = body.partition("\n")[0]
    return shlex.join(line[2:].strip().split(maxsplit=1)) if line.startswith("#!") else "bash"


def _replaced(text: str, changes: dict[tuple[int, int], str]) -> str:
    pieces, position = [], 0
    for (start, end), new in sorted(changes.items()):
        if start >= position:
            pieces += [text[position:start], new]
            position = end
    return "".join(pieces) + text[position:]


def _text_of(data: bytes) -> str:
    """The file's text, or nothing if it is not text."""
    try:
        text = decode(data)
    except Unreadable:
        return ""
    return text if text.strip() and "\0" not in text else ""
