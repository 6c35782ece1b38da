"""Lints a set's `skills`: names that are safe on three systems, sizes and front matter."""

import re
import unicodedata
from collections.abc import Iterable

from agentclient.agents.setup import skill_fault
from policyhub.authoring import hidden_text, skills
from policyhub.authoring.lint.linted_set import LintedSet
from policyhub.authoring.lint.portability import RESERVED_ON_WINDOWS
from policyhub.authoring.problem_log import ProblemLog
from policyhub.authoring.problems import Path, Unreadable, quote
from policyhub.authoring.skills import MAIN_FILE

_STANDARD_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_MAX_PATH = 150  # leaves room for the skills' folder within Windows' 260 characters
_MAX_DESCRIPTION = 1024
# What gives each unsafe path away, and what is wrong with it.
_UNSAFE_PATHS = (
    (r"^[/~]|^[A-Za-z]:", "does not start in the skill's folder"),
    (r"\\", "holds a backslash"),
    (r"(^|/)\.\.(/|$)", "holds .., which leads out of a folder"),
    (r"(^|/)\.?(/|$)", "has a part that is empty, or only a dot"),
    (r'[<>:"|?*]', "holds a character that Windows forbids"),
    (r"[. ](/|$)", "has a part that ends in a dot or a space, which Windows drops"),
    (r"~[0-9]", "looks like the short name that Windows gives another file"),
    (r"(?i)(^|/)\.git(/|$)", "would make the folder a Git repository"),
)
# The front matter by which Claude Code does more than read the skill.
_POWERS = {
    "allowed-tools": "lets Claude Code use those tools without asking while the skill is active",
    "hooks": "has Claude Code run those commands while the skill is active",
}


def check(linted: LintedSet) -> None:
    log, written = linted.log, linted.written.get("skills", {})
    size = sum(len(text.encode()) for it in written.values() for text in it.values() if text)
    if len(written) > skills.MAX_SKILLS or size > skills.MAX_TOTAL_BYTES:
        message = f"A set is limited to {skills.MAX_SKILLS} skills, of 1 MB together."
        log.error(("skills",), "limit", message, "Split it into several sets.")
        return
    seen: set[str] = set()
    for name, files in written.items():
        path = ("skills", name)
        was_read = log.is_valid(path)
        _check_name(name, seen, log)
        if len(files) > skills.MAX_FILES:
            message = f"A skill is limited to {skills.MAX_FILES} files."
            log.error(path, "limit", message, "Leave some out.")
        elif was_read:
            _check_paths(files, path, log)
            _check_texts(files, path, log)
            _check_main_file(name, files, log)
        if log.is_valid(path) and (fault := skill_fault(name, files)):
            log.error(path, "invalid-value", f"A client would refuse this: {fault}.", "Rename it.")


def _check_name(name: str, seen: set[str], log: ProblemLog) -> None:
    path, fix = ("skills", name), "Use up to 64 lower-case letters, digits and single hyphens."
    if not skills.SAFE_NAME.fullmatch(name) or RESERVED_ON_WINDOWS.fullmatch(name):
        log.error(path, "invalid-value", f"{quote(name)} is not a safe name for a folder.", fix)
    elif name.lower() in seen:
        message = "Two skills' names differ only in case, which macOS and Windows ignore."
        log.error(path, "duplicate-id", message, "Rename one.")
    elif not _STANDARD_NAME.fullmatch(name):
        message = f"The Agent Skills format has no names like {name}, so an agent may skip it."
        log.warn(path, "skill-skipped", message, fix)
    seen.add(name.lower())


def _check_paths(names: Iterable[str], path: Path, log: ProblemLog) -> None:
    # Each file and folder so far, as it is spelt, by the form in which macOS and Windows compare.
    spelt: dict[str, str] = {}
    for name in names:
        if wrong := _unsafe(name):
            fix = "Write a path within the skill's folder, such as scripts/check.py."
            log.error((*path, name), "invalid-value", f"{quote(name)} {wrong}.", fix)
            continue
        folders = [name[: at + 1] for at, char in enumerate(name) if char == "/"]
        for own in (*folders, name):
            key = unicodedata.normalize("NFC", own.rstrip("/")).casefold()
            if (other := spelt.setdefault(key, own)) != own:
                message = f"{quote(own)} and {quote(other)} would be one name on a laptop's disk."
                log.error((*path, name), "duplicate-id", message, "Rename one.")
                break


def _unsafe(name: str) -> str:
    """What is wrong with a file's path, or nothing."""
    if len(name.encode()) > _MAX_PATH:
        return f"is longer than {_MAX_PATH} bytes"
    if not name.isprintable() or hidden_text.BLANK.search(name):
        return "holds a character that cannot be seen"
    if any(RESERVED_ON_WINDOWS.fullmatch(part) for part in name.split("/")):
        return "names a device on Windows"
    return next((wrong for sign, wrong in _UNSAFE_PATHS if re.search(sign, name)), "")


def _check_texts(files: dict[str, str], path: Path, log: ProblemLog) -> None:
    for name, text in files.items():
        if len(text.encode()) > skills.MAX_FILE_BYTES:
            message = f"A skill's file is limited to {skills.MAX_FILE_BYTES >> 10} KiB."
            log.error((*path, name), "limit", message, "Shorten it, or split it.")
        elif text.startswith("#!") and text.partition("\n")[0].endswith("\r"):
            message = "The #! line ends in a carriage return, so Unix cannot start the script."
            log.warn((*path, name), "wrong-os", message, "Use Unix line ends.")
        elif found := hidden_text.CONTROL.search(text.replace("\r\n", "\n")):
            message = f"The text holds U+{ord(found[0]):04X}, which can hide text from a reader."
            log.warn((*path, name), "hidden-text", message, "Remove it.")
        if name.endswith(f"/{MAIN_FILE}"):
            message = "Some agents take this for another skill."
            log.warn((*path, name), "nested-skill", message, "Rename it, or list it as a skill.")


def _check_main_file(name: str, files: dict[str, str], log: ProblemLog) -> None:
    path = ("skills", name, MAIN_FILE)
    if not files.get(MAIN_FILE, "").strip():
        near = next((it for it in files if it != MAIN_FILE and it.lower() == "skill.md"), None)
        fix = f"Rename {near}." if near else "Give each file's name and text, as `SKILL.md: ...`."
        log.error(path, "missing-key", f"A skill needs a {MAIN_FILE} that is not empty.", fix)
        return
    text, fix = files[MAIN_FILE], "Start it with the lines `---`, "
    fix += f"`name: {name[:64]}`, `description: What it does, and when to use it.` and `---`."
    try:
        fields = skills.front_matter(text)
    except Unreadable as error:
        message = f"Line {error.problem.line} of the front matter: {error.problem.message}"
        log.warn(
            path, "skill-skipped", f"{message} An agent may skip the skill.", error.problem.fix
        )
        return
    if wrong := _wrong_front_matter(name, text) if fields is not None else "no front matter":
        log.warn(path, "skill-skipped", f"It has {wrong}, so an agent may skip the skill.", fix)
    for key in sorted(_POWERS.keys() & (fields or {})):
        log.warn(
            path, "skill-powers", f"`{key}` {_POWERS[key]}.", "Remove it unless that is meant."
        )


def _wrong_front_matter(name: str, text: str) -> str:
    description = skills.stated(text, "description")
    if not description:
        return "no description"
    if len(description) > _MAX_DESCRIPTION:
        return f"a description of more than {_MAX_DESCRIPTION:,} characters"
    own = skills.stated(text, "name")
    return "" if own == name else f"the name {quote(own)}, not its folder's" if own else "no name"
