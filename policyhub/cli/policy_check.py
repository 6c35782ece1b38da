"""The `policy` commands that need no server."""

import json
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from agentclient.policy.selection import LAYERS
from policyhub.errors import Refused

if TYPE_CHECKING:
    from policyhub.authoring import Report


@click.group("policy")
def command() -> None:
    """Write, check and publish policy sets."""


@command.command()
@click.argument("file", type=click.File("rb"))
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
@click.option(
    "--extra-event",
    "extra_events",
    multiple=True,
    metavar="EVENT",
    help="Accept an event that the server's extra_events setting names.",
)
def check(file: IO[bytes], as_json: bool, strict: bool, extra_events: tuple[str, ...]) -> None:
    """Lint a set, run its examples and grade its rules. Exits 1 on errors."""
    from policyhub import authoring
    from policyhub.authoring.document import MAX_BYTES

    report = authoring.check(file.read(MAX_BYTES + 1), extra_events=extra_events)
    if as_json:
        click.echo(json.dumps(report.as_json(), indent=2))
    else:
        _print_grades(report)
        _print_problems(report, file.name)
        click.echo(f"{file.name}: {_summary(report)}")
    raise SystemExit(1 if report.errors or (strict and report.warnings) else 0)


@command.command("import")
@click.argument("hooks_json", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--name", required=True, help="The new set's name.")
@click.option(
    "--layer", type=click.Choice(LAYERS, case_sensitive=False), default=LAYERS[0], show_default=True
)
@click.option("--repo", "repos", multiple=True, help="A repository that it is for, as host/path.")
@click.option(
    "--repair", is_flag=True, help="Mend or leave out what would make Cursor drop the file."
)
def import_(hooks_json: Path, name: str, layer: str, repos: tuple[str, ...], repair: bool) -> None:
    """Print a set made from a hooks.json and the scripts beside it."""
    from policyhub import authoring
    from policyhub.authoring import hook_scripts, importer

    with hooks_json.open("rb") as file:
        source = file.read(importer.MAX_FILE + 1)
    find = hook_scripts.beside(hooks_json)
    try:
        made = importer.import_hooks(
            source, find, name=name, layer=layer, repos=repos, repair=repair
        )
    except Refused as error:
        raise Refused(f"{hooks_json} was not imported.\n{error}") from None
    click.echo(made.text.encode(), nl=False)  # UTF-8, whatever the terminal's encoding
    for note in made.notes:
        click.echo(f"note: {note}", err=True)
    _print_problems(authoring.check(made.text), name, err=True)


@command.command()
def schema() -> None:
    """Print the format's JSON Schema, for editors."""
    from policyhub.authoring.format import json_schema

    click.echo(json.dumps(json_schema(), indent=2))


def _print_grades(report: "Report") -> None:
    """Rules that are graded alike share their reasons, since a pack has dozens of them."""
    reasons: dict[str, list[str]] = {}
    levels: dict[str, list[str]] = {}
    for it in report.grades:
        reasons.setdefault(it.rule, []).append(f"    {it.agent:<8} {it.grade:<12} {it.why}")
        levels.setdefault(it.rule, []).append(f"{it.agent}: {it.grade}")
    alike: dict[str, list[str]] = {}
    for rule, lines in reasons.items():
        alike.setdefault("\n".join(lines), []).append(rule)
    width = max(map(len, reasons), default=0)
    for why, rules in alike.items():
        for rule in rules:
            click.echo(f"{rule:<{width}}  {', '.join(levels[rule])}")
        click.echo(f"{why}\n")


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
