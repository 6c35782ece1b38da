"""Makes a skill of a folder's files, which are on disk or were uploaded."""

import codecs
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentclient import files
from agentclient.errors import LimitError
from policyhub.authoring import data_paths, document, skills
from policyhub.authoring.problems import Unreadable, quote
from policyhub.authoring.skills import MAIN_FILE
from policyhub.errors import Refused

# What tools leave in a folder. It is passed over without a word.
CLUTTER = (".git", ".DS_Store", "Thumbs.db", "desktop.ini", "__pycache__", "__MACOSX")
TOO_MANY = f"A skill is limited to {skills.MAX_FILES} files, and the folder has more."
_TOO_LARGE = f"is larger than {skills.MAX_FILE_BYTES >> 10} KiB"


@dataclass(frozen=True)
class ImportedSkill:
    name: str
    files: dict[str, str]
    notes: list[str]  # what was left out, and why


def from_disk(folder: Path) -> list[ImportedSkill]:
    """The skill that a folder is or, without a SKILL.md of its own, those directly in it."""
    holders = [folder]
    if not os.path.lexists(folder / MAIN_FILE):
        inner = sorted(it.parent for it in folder.glob(f"*/{MAIN_FILE}"))
        holders = [it for it in inner if not it.name.startswith(".")] or holders
    found = [_skill(Path(os.path.abspath(it)).name, _read(it, "")) for it in holders]
    for name, times in Counter(skill.name for skill in found).items():
        if times > 1:
            raise Refused(f"{times} skills in {folder} are named {name}. Rename all but one.")
    return found


def from_uploads(uploads: Mapping[str, bytes]) -> ImportedSkill:
    """The skill of uploads, whose paths start with their folder's name, as a browser gives them."""
    folder = next(iter(uploads), "").partition("/")[0]
    below = ((path.partition("/")[2], data) for path, data in sorted(uploads.items()))
    return _skill(folder, (it for it in below if not {*it[0].split("/")} & {*CLUTTER}))


def add(data: dict[str, Any], imported: Iterable[ImportedSkill]) -> None:
    """Puts skills into a set's data, in place of any of their names."""
    for skill in imported:
        data_paths.put(data, ("skills", skill.name), dict(skill.files))


def _read(folder: Path, above: str) -> Iterator[tuple[str, bytes | str]]:
    """Each file's path, with its bytes or with why it is not read."""
    for entry in sorted(folder.iterdir()):
        path = above + entry.name
        if entry.name in CLUTTER:
            continue
        if entry.is_symlink():
            yield path, "is a link"
        elif entry.name.startswith("."):
            yield path, b""
        elif entry.is_dir() and path.count("/") < document.MAX_DEPTH:
            yield from _read(entry, f"{path}/")
        elif not entry.is_file():
            yield path, "is not an ordinary file"
        else:
            try:
                yield path, files.read(str(entry), skills.MAX_FILE_BYTES, follow=False) or b""
            except LimitError:
                yield path, _TOO_LARGE


def _skill(folder: str, found: Iterable[tuple[str, bytes | str]]) -> ImportedSkill:
    texts: dict[str, str] = {}
    left_out: dict[str, str] = {}
    for count, (path, data) in enumerate(found, 1):
        if count > skills.MAX_FILES:
            raise Refused(f"{quote(folder)} was not imported. {TOO_MANY}", code="limit")
        if any(part.startswith(".") for part in path.split("/")):
            left_out[path] = "is hidden"
        elif not path.isprintable():
            left_out[path] = "has a name that cannot be shown"
        elif isinstance(data, str):
            left_out[path] = data
        elif len(data) > skills.MAX_FILE_BYTES:
            left_out[path] = _TOO_LARGE
        elif (text := _text(data)) is None:
            left_out[path] = "is not UTF-8 text"
        else:
            texts[path] = text
    if MAIN_FILE not in texts:
        why = left_out.get(MAIN_FILE, "is missing")
        raise Refused(f"{quote(folder)} is not a skill: its {MAIN_FILE} {why}.")
    if sum(len(text.encode()) for text in texts.values()) > skills.MAX_TOTAL_BYTES:
        raise Refused(f"{quote(folder)} is too large: a set's skills are limited to 1 MB together.")
    name = skills.stated(texts[MAIN_FILE], "name")
    name = name if skills.SAFE_NAME.fullmatch(name) else folder
    notes = [
        f"{quote(f'{folder}/{path}')} {why}, so it was left out." for path, why in left_out.items()
    ]
    if not skills.SAFE_NAME.fullmatch(name):
        raise Refused(f"{quote(name)} cannot be a skill's name. Give one in its front matter.")
    return ImportedSkill(name, {MAIN_FILE: texts[MAIN_FILE]} | texts, notes)


def _text(data: bytes) -> str | None:
    """The text with no byte order mark and with Unix line ends. None for a binary file."""
    if b"\0" in data and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return None
    try:
        text = document.decode(data)
    except Unreadable:
        return None
    return None if "\0" in text else text
