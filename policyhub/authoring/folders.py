"""The policy files that a command's arguments name."""

from collections.abc import Iterable
from pathlib import Path

from policyhub.errors import Refused

_SUFFIXES = (".yaml", ".yml", ".json")


def policy_files(paths: Iterable[Path]) -> list[Path]:
    """The files, and those in the folders, each once. Refuses a folder that holds none."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = files_in(path) if path.is_dir() else [path]
        if not found:
            raise Refused(f"{path} holds no file that ends in {', '.join(_SUFFIXES)}.")
        files |= {file.resolve(): file for file in found}
    return list(files.values())


def files_in(folder: Path) -> list[Path]:
    """The policy files at any depth. Hidden ones are passed over: a repository's CI is there."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
