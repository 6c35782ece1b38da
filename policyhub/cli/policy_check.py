"""The `policy` commands that need no server."""

import json
from typing import IO, TYPE_CHECKING

import click

if TYPE_CHECKING:
    from policyhub.authoring import Report


@click.group("policy")
def command() -> None:
    """Write, check and publish policy sets."""


@command.command()
@click.argument("file", type=click.File("rb"))
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option(
    "--extra-event",
    "extra_events",
    multiple=True,
    metavar="EVENT",
    help="Accept an event that the server's extra_events setting names.",
)
def check(file: IO[bytes], as_json: bool, extra_events: tuple[str, ...]) -> None:
    """Lint a set, run its examples and grade its rules. Exits 1 on errors."""
    from policyhub import authoring
    from policyhub.authoring.document import MAX_BYTES

    report = authoring.check(file.read(MAX_BYTES + 1), extra_events=extra_events)
    if as_json:
        click.echo(json.dumps(report.as_json(), indent=2))
    else:
        _print_problems(report, file.name)
        click.echo(f"{file.name}: {_summary(report)}")
    raise SystemExit(0 if report.ok else 1)


@command.command()
def schema() -> None:
    """Print the format's JSON Schema, for editors."""
    from policyhub.authoring.format import json_schema

    click.echo(json.dumps(json_schema(), indent=2))


def _print_problems(report: "Report", name: str, *, err: bool = False) -> None:
    for problem in report.problems:
        label = click.style(problem.severity, fg="red" if problem.severity == "error" else "yellow")
        field = f"{problem.field}: " if problem.field else ""
        click.echo(f"{name}:{problem.line}: {label}: {field}{problem.message}", err=err)
        click.echo(f"    fix: {problem.fix}", err=err)


def _summary(report: "Report") -> str:
    counts = {"error": len(report.errors), "warning": len(report.warnings)}
    found = ", ".join(f"{n} {word}{'s' * (n != 1)}" for word, n in counts.items() if n)
    return found if report.errors else f"ok, {found}" if found else "ok"
