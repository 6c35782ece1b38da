"""The other files that a script loads, as far as its text shows."""

import posixpath
import re
import sys
from collections.abc import Iterator
from typing import NamedTuple

from policyhub.authoring.hook_scripts import normal_path
from policyhub.authoring.importer.commands import SCRIPT_SUFFIX, WORD, paths_in, unquoted

_COMMENT_LINE = re.compile(r"(?m)^[ \t]*(#|//).*")
_OWN_FOLDER = (
    r"""\$\((?:cd (?:-\S+ )*"?\$\()?dirname (?:-- )?"?(?:\$\((?:readlink -f|realpath) "?)?"""
    r"""\$\{?(?:0|BASH_SOURCE)[^/\n)]{0,20}\)(?:"?\))?(?:[^\n)]{0,30}pwd(?: -P)? ?\))?"""
    r"|\$\{(?:0|BASH_SOURCE(?:\[0\])?)%/\*\}|\$PSScriptRoot"
)
_FOLDER_VARIABLE = re.compile(rf"""\b(\w+) ?= ?"?(?:{_OWN_FOLDER})"?(?=[\s;]|$)""")
_UNDER_A_FOLDER = re.compile(
    rf"""(?:{_OWN_FOLDER}|\$\{{?(?P<variable>\w+)\}}?)"?[/\\](?P<path>[\w./\\-]++)(?![$*])"""
)
_SOURCE = re.compile(
    rf"(?m)(?:^|[;&|{{]|\b(?:then|else|do) )[ \t]*+(?:source|\.)[ \t]+({WORD})",
)
_JAVASCRIPT = re.compile(r"""\b(?:require|from|import)[ (]{0,3}['"](\.\.?/[^'"\n]+)['"]""")
_JAVASCRIPT_ENDINGS = ("", ".js", ".ts", ".json", "/index.js", "/index.ts")
_PYTHON = re.compile(r"(?m)^[ \t]*(?:from (\w[\w.]*) import |import (\w[\w., ]*)(?:[;#].*)?$)")


class Reference(NamedTuple):
    paths: list[str]  # where the file may be, likeliest first
    # The text that names it, and what takes its place, with {} for its name in the set. Without a
    # span it must keep its name, and without a spelling it cannot come along.
    span: tuple[int, int] | None = None
    spelling: str = ""


def references(path: str, body: str) -> list[Reference]:
    folder = posixpath.dirname(path)
    runner = body[:200].partition("\n")[0] if body.startswith("#!") else ""
    code = _COMMENT_LINE.sub(lambda comment: " " * len(comment[0]), body)
    if path.endswith(".py") or re.search(r"python|\buv\b", runner):
        return [*_python(folder, code)]
    if re.search(r"\.[cm]?[jt]s$", path) or re.search("node|bun|deno|tsx", runner):
        return [*_javascript(folder, code)]
    return [*_shell(folder, code, is_powershell=path.lower().endswith((".ps1", ".psm1")))]


def _under(folder: str, path: str) -> str:
    return normal_path(posixpath.join(folder, path))


def _python(folder: str, code: str) -> Iterator[Reference]:
    for found in _PYTHON.finditer(code):
        for module in re.findall(r"(?:^|,) *([\w.]+)", found[1] or found[2]):
            if module.partition(".")[0] not in sys.stdlib_module_names:
                path = _under(folder, module.replace(".", "/") + ".py")
                yield Reference([path], spelling="" if "." in module else "{}")


def _javascript(folder: str, code: str) -> Iterator[Reference]:
    for found in _JAVASCRIPT.finditer(code):
        paths = [_under(folder, found[1] + ending) for ending in _JAVASCRIPT_ENDINGS]
        yield Reference(paths, found.span(1), "./{}")


def _shell(folder: str, code: str, *, is_powershell: bool) -> Iterator[Reference]:
    variables = {None, *_FOLDER_VARIABLE.findall(code)}
    sourced = {found.end(1): found for found in _SOURCE.finditer(code)}
    for found in _UNDER_A_FOLDER.finditer(code):
        if found["variable"] in variables:
            is_sourced = sourced.pop(found.end(), None) or sourced.pop(found.end() + 1, None)
            # Any other file may be a log or a cache, which is not for every laptop to read.
            is_code = is_sourced or SCRIPT_SUFFIX.search(found["path"])
            path = _under(folder, found["path"])
            yield Reference([path], found.span("path"), "{}" if is_code else "")
    for found in sourced.values():
        path = normal_path(unquoted(found[1]))
        own_folder = "$PSScriptRoot" if is_powershell else '$(dirname "$0")'
        yield Reference([path, _under(folder, path)], found.span(1), f'"{own_folder}/{{}}"')
    rest = _UNDER_A_FOLDER.sub(lambda it: "" if it["variable"] in variables else it[0], code)
    for path in paths_in(_SOURCE.sub("", rest)):
        if "/" in path and SCRIPT_SUFFIX.search(path):
            yield Reference([path])
