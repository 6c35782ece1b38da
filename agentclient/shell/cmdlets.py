"""Cmdlets and their standard aliases."""

from __future__ import annotations

_ALIASES = {
    "remove-item": "ri rm rmdir rd del erase",
    "get-content": "gc cat type",
    "set-content": "sc",
    "add-content": "ac",
    "clear-content": "clc",
    "copy-item": "cp copy cpi",
    "move-item": "mv move mi",
    "rename-item": "ren rni",
    "new-item": "ni",
    "get-item": "gi",
    "get-childitem": "gci ls dir",
    "get-command": "gcm",
    "set-location": "cd chdir sl",
    "push-location": "pushd",
    "pop-location": "popd",
    "get-location": "pwd gl",
    "resolve-path": "rvpa",
    "write-output": "echo write",
    "select-string": "sls",
    "select-object": "select",
    "sort-object": "sort",
    "where-object": "where ?",
    "foreach-object": "foreach %",
    "tee-object": "tee",
    "format-hex": "fhx",
    "invoke-expression": "iex",
    "invoke-command": "icm",
    "invoke-webrequest": "iwr",
    "invoke-restmethod": "irm",
    "start-process": "start saps",
    "set-itemproperty": "sp",
    "remove-itemproperty": "rp",
}
CMDLET_OF = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}
_VERBS = frozenset(
    "add clear compress convert convertfrom convertto copy disable enable expand export foreach "
    "format get import initialize install invoke join measure move new out pop publish push "
    "register remove rename reset resolve restart select set sort split start stop tee test "
    "uninstall unregister update where write".split()
)


def is_cmdlet(program: str) -> bool:
    """Whether the name is a verb, a dash and a noun. `docker-compose` is not."""
    verb, dash, _ = program.partition("-")
    return bool(dash) and verb in _VERBS
