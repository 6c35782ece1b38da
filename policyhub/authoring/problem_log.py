"""Collects the problems of one document."""

from collections.abc import Callable

from policyhub.authoring.document import Node
from policyhub.authoring.problems import Level, Path, Problem, format_path

MAX_ERRORS = MAX_WARNINGS = MAX_NOTES = 100


class TooManyErrors(Exception):
    """Stops a check at MAX_ERRORS. More would not help the author, and would cost time."""


class ProblemLog:
    """The errors, warnings and notes found so far, each with its line in the document."""

    def __init__(self, root: Node) -> None:
        self.root = root
        self.errors: list[Problem] = []
        self.warnings: list[Problem] = []
        self.notes: list[Problem] = []
        self._faulty: set[Path] = set()

    def error(self, path: Path, code: str, message: str, fix: str) -> None:
        self.errors.append(self._problem("error", path, code, message, fix))
        self._faulty.update(path[:length] for length in range(len(path) + 1))
        if len(self.errors) >= MAX_ERRORS:
            raise TooManyErrors

    def warn(self, path: Path, code: str, message: str, fix: str) -> None:
        if len(self.warnings) < MAX_WARNINGS:
            self.warnings.append(self._problem("warning", path, code, message, fix))

    def note(self, path: Path, code: str, message: str, fix: str) -> None:
        if len(self.notes) < MAX_NOTES:
            self.notes.append(self._problem("note", path, code, message, fix))

    def withdraw(self, path: Path, unless: Callable[[str, str], bool]) -> None:
        """Takes back what was found at or under `path`. `unless` is given a code and a field."""
        start = format_path(path)

        def stays(it: Problem) -> bool:
            is_inside = f"{it.field}.".startswith((f"{start}.", f"{start}["))
            return not is_inside or unless(it.code, it.field)

        for found in (self.errors, self.warnings, self.notes):
            found[:] = filter(stays, found)

    def is_valid(self, path: Path) -> bool:
        """Whether no error has been found at or under `path`."""
        return path not in self._faulty

    def problems(self) -> list[Problem]:
        return sorted(dict.fromkeys(self.errors + self.warnings), key=lambda found: found.line)

    def _problem(self, level: Level, path: Path, code: str, message: str, fix: str) -> Problem:
        return Problem(level, code, self.root.line_of(path), format_path(path), message, fix)
