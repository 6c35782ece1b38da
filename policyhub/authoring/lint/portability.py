"""Scripts and commands that are missing, or do not suit the systems that get them."""

import re
from posixpath import splitext

from policyhub.authoring.lint.linted_set import LintedSet
from policyhub.authoring.problems import Path, quote, suggest
from policyhub.authoring.shapes import Written

_SCRIPT_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9._-]{0,99}(?<!\.)")
RESERVED_ON_WINDOWS = re.compile(
    r"(?i)(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\..*)?"
)
_UNIX_PROGRAM = re.compile(r"(?s)/.*|(ba|z|da)?sh|.*\.(sh|bash|zsh)")
_WINDOWS_PROGRAM = re.compile(r"(?is)[a-z]:[\\/].*|powershell|cmd|.*\.(exe|cmd|bat|ps1)|.*\\.*|%.*")
_FIRST_WORD = re.compile(r"""\s*(&\s*)?((?:\w+=\S*\s+)*)("[^"]*"|'[^']*'|\S*)""")
_MODULE_SUFFIXES = (".py", ".js", ".ts")
_WINDOWS_SUFFIXES = (".ps1", ".cmd", ".bat")


def check_scripts(linted: LintedSet) -> None:
    log, seen = linted.log, set()
    scripts, used = linted.written.get("scripts", {}), _mentioned(linted.written)
    for name, body in scripts.items():
        path = ("scripts", name)
        if not valid_script_name(name):
            fix = "Use letters, digits, dots, hyphens and underscores, with no folder."
            log.error(path, "invalid-value", f"{quote(name)} is not a safe file name.", fix)
        elif name.lower() in seen:
            message = "Two scripts' names differ only in case, which macOS and Windows ignore."
            log.error(path, "duplicate-id", message, "Rename one.")
        elif name not in used:
            fix = f"Add a hook with `script: {name}`, or remove it."
            log.warn(path, "unused-script", "No hook runs this script.", fix)
        if body and body.startswith("#!") and body.partition("\n")[0].endswith("\r"):
            message = "The #! line ends in a carriage return, so Unix cannot start the script."
            log.error(path, "wrong-os", message, "Use Unix line ends.")
        seen.add(name.lower())


def _mentioned(written: Written) -> set[str]:
    """The words of hooks and scripts that may name a script. An import leaves its ending out."""
    texts = [*written.get("scripts", {}).values()]
    for entry in (it for hooks in written.get("hooks", {}).values() for it in hooks if it):
        texts += [entry.get("script"), *entry.get("interpreter", []), *entry.get("args", [])]
    text = "\n".join(filter(None, texts))
    imports = " ".join(line for line in text.split("\n") if re.search("import|require", line))
    modules = re.findall(r"[\w-]+", imports)
    return {
        *re.findall(r"[\w.-]+", text),
        *(it + end for it in modules for end in _MODULE_SUFFIXES),
    }


def valid_script_name(name: str) -> bool:
    return bool(_SCRIPT_NAME.fullmatch(name)) and not RESERVED_ON_WINDOWS.fullmatch(name)


def check(linted: LintedSet, entry: Written, path: Path) -> None:
    if "script" in entry:
        _script(linted, entry, path)
    elif "run" in entry:
        _check_systems(linted, entry, (*path, "run"), needed_system(entry["run"][0]))
    elif "command" in entry:
        _command(linted, entry, (*path, "command"))


def needed_system(program: str) -> str | None:
    """The only kind of system that can start the program, `unix` or `windows`, or None."""
    if _UNIX_PROGRAM.fullmatch(program):
        return "unix"
    return "windows" if _WINDOWS_PROGRAM.fullmatch(program) else None


def script_system(name: str, body: str, interpreter: list[str]) -> str | None:
    if interpreter:
        return needed_system(interpreter[0])
    if splitext(name.lower())[1] in _WINDOWS_SUFFIXES:
        return None if body.startswith("#!") else "windows"
    return "unix"


def _script(linted: LintedSet, entry: Written, path: Path) -> None:
    scripts, name, where = linted.written.get("scripts", {}), entry["script"], (*path, "script")
    if name not in scripts:
        fix = f"Add it under scripts. {suggest(name, scripts) if scripts else ''}".strip()
        linted.log.error(where, "missing-script", f"The set has no script {quote(name)}.", fix)
        return
    body, interpreter = scripts[name] or "#!", entry.get("interpreter", [])
    system = script_system(name, body, interpreter)
    _check_systems(linted, entry, where, system)
    if system == "unix" and not interpreter and not body.startswith("#!"):
        fix = "Start it with a line such as #!/bin/sh, or give an interpreter."
        linted.log.warn(where, "no-interpreter", f"Nothing says what runs {name}.", fix)


def _command(linted: LintedSet, entry: Written, path: Path) -> None:
    command, log = entry["command"], linted.log
    first = _FIRST_WORD.match(command[:2000])
    assert first is not None
    call, assignments, word = first.groups()
    program = word.strip("'\"")
    system = "windows" if call else "unix" if assignments else needed_system(program)
    _check_systems(linted, entry, path, system)
    if program.startswith("/Library/Application") and word == program:
        message = "The shell splits this path at its space."
        log.warn(path, "never-runs", message, "Put the path in single quotes.")
    elif system == "windows" and (word.endswith(":\\Program") or (word != program and not call)):
        message = "PowerShell does not run a path written this way."
        log.warn(path, "never-runs", message, "Write & 'C:\\path\\program.exe' and its arguments.")
    relative = re.search(r"""(?:^|[\s'"])(\.cursor[/\\]|\./|hooks/)""", command)
    if relative and linted.written.get("layer") in ("enterprise", "team"):
        message = (
            "The path is relative to the folder of the system file, and no script is put there."
        )
        fix = "Add the file under scripts and use a script entry, or give a full path."
        log.warn(path, "missing-script", message, fix)


def _check_systems(linted: LintedSet, entry: Written, path: Path, needed: str | None) -> None:
    systems = linted.systems(entry)
    unfit = [name for name in systems if needed and (name == "windows") != (needed == "windows")]
    if not unfit:
        return
    message = f"This needs {'Windows' if needed == 'windows' else 'Unix'}"
    message += f", and the hook goes to {' and '.join(unfit)}, where it would fail."
    fix = f"Write `os: [{'windows' if needed == 'windows' else 'linux, macos'}]` on the hook."
    linted.log.warn(path, "wrong-os", message, fix)
