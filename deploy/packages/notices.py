"""Gathers the licence notices of everything that a runtime bundles into one text."""

import json
import re
import tomllib
import zipfile
from collections.abc import Iterator

from deploy.packages import native_launcher
from deploy.packages.dependencies import Dependency
from deploy.packages.tools import SOURCES, BuildError

FILE_NAME = "THIRD-PARTY-NOTICES.txt"

_KNOWN = tomllib.loads((SOURCES / "notices.toml").read_text())
_LICENCE_FILE = re.compile(r"\.dist-info/licenses/|/(LICEN[CS]E|COPYING|NOTICE)[^/]*$")
_SBOM_FILE = re.compile(r"\.dist-info/sboms/.*\.json$")
_NATIVE_FILE = re.compile(r"\.(so(\.\d+)*|dylib|pyd|dll)$")
_INTRODUCTION = """\
policyhub-agent bundles the software below. Each notice applies to its own part, and none of them
to policyhub itself. Code that a part's makers linked into its binaries is named as far as it is
known. Its licence text is here only where they ship it.
"""


def gather(system: str, bundled: list[Dependency]) -> str:
    """Return the text of the notices file. Raises BuildError for a dependency with no notice."""
    launchers = _heading("Code in policyhub's launchers") + _KNOWN["launchers"][system]
    return "\n".join(
        [_INTRODUCTION, *map(_section, bundled), launchers, *native_launcher.licences(system)]
    )


def _heading(title: str) -> str:
    return f"{'=' * 100}\n{title}\n{'=' * 100}\n"


def _section(dependency: Dependency) -> str:
    name = dependency.name
    if dependency.path.is_dir():
        texts, linked = dict(_conda_licences(dependency)), []
    else:
        with zipfile.ZipFile(dependency.path) as wheel:
            texts, linked = dict(_wheel_licences(wheel)), list(_listed_in_sboms(wheel))
            if name not in _KNOWN["linked"] and any(map(_NATIVE_FILE.search, wheel.namelist())):
                raise BuildError(
                    f"{name} has native code. Say what is linked into it under [linked] in "
                    "deploy/packages/notices.toml."
                )
    notices = [f"--- {file}\n\n{text.rstrip()}\n" for file, text in texts.items() if text.strip()]
    if not notices and name not in _KNOWN["notice"]:
        raise BuildError(
            f"{name} {dependency.version} comes with no licence file. Add its notice under "
            "[notice] in deploy/packages/notices.toml."
        )
    lines = [_heading(f"{name} {dependency.version} ({dependency.licence})")]
    if name in _KNOWN["linked"]:
        lines.append(f"Linked into it:\n{_KNOWN['linked'][name]}")
    if linked:
        lines.append("Its makers list these components:\n" + "".join(linked))
    return "\n".join([*lines, *(notices or [_KNOWN["notice"][name]])])


def _conda_licences(package: Dependency) -> Iterator[tuple[str, str]]:
    folder = package.path / "info/licenses"
    for file in sorted(path for path in folder.rglob("*") if path.is_file()):
        name = file.relative_to(folder).as_posix()
        try:
            yield name, file.read_text(encoding="utf-8")
        except UnicodeDecodeError:
            yield name, f"This is no plain text. It is in the runtime's licenses/{package.name}."


def _wheel_licences(wheel: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    for name in sorted(filter(_LICENCE_FILE.search, wheel.namelist())):
        yield name, wheel.read(name).decode(errors="replace").replace("\r\n", "\n")


def _listed_in_sboms(wheel: zipfile.ZipFile) -> Iterator[str]:
    """Yield a line for each component that the wheel's own CycloneDX files name."""
    for name in sorted(filter(_SBOM_FILE.search, wheel.namelist())):
        for component in json.loads(wheel.read(name)).get("components", []):
            if component.get("scope") != "excluded":  # used only to build it
                licences = [each.get("expression", "") for each in component.get("licenses", [])]
                words = [component["name"], component.get("version", ""), *licences]
                yield f"  {' '.join(filter(None, words))}\n"
