"""The `policy` commands that need no server."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from agentclient.policy.selection import LAYERS
from policyhub.errors import Refused

if TYPE_CHECKING:
    from policyhub.authoring import CheckReport

_EXISTING = click.Path(exists=True, allow_dash=True)


@click.group("policy")
def command() -> None:
    """Write, check and publish policy sets."""


@command.command()
@click.argument("paths", metavar="FILE|FOLDER...", nargs=-1, required=True, type=_EXISTING)
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
@click.option(
    "--extra-event",
    "extra_events",
    multiple=True,
    metavar="EVENT",
    help="Accept an event that the server's extra_events setting names.",
)
def check(
    paths: tuple[str, ...], as_json: bool, strict: bool, extra_events: tuple[str, ...]
) -> None:
    """Lint sets, run their examples and grade them for each agent. Exits 1 on errors.

    With several files or a folder, the JSON is a list of results, each with its path.
    """
    from policyhub.authoring.folders import policy_files

    single = len(paths) == 1 and not Path(paths[0]).is_dir()
    reports = _reports(paths if single else map(str, policy_files(map(Path, paths))), extra_events)
    failed = [path for path, it in reports.items() if it.errors or (strict and it.warnings)]
    if as_json:
        results = [
            ({} if single else {"path": path}) | it.as_json() for path, it in reports.items()
        ]
        click.echo(json.dumps(results[0] if single else results, indent=2))
    else:
        for path, report in reports.items():
            _print_grades(report)
            if report.packs:
                used = ", ".join(f"{it.name} {it.version}" for it in report.packs)
                click.echo(f"{path}: checked with the packs {used}.")
            _print_problems(report, path)
            click.echo(f"{path}: {_summary(report)}")
        if not single:
            outcome = f"Failed: {', '.join(failed)}" if failed else "None failed"
            click.echo(f"\nFiles checked: {len(reports):,}. {outcome}.")
    raise SystemExit(1 if failed else 0)


@command.command("import")
@click.argument("source", metavar="HOOKS_JSON|FOLDER", type=click.Path(exists=True, path_type=Path))
@click.option("--name", help="The new set's name.")
@click.option(
    "--layer", type=click.Choice(LAYERS, case_sensitive=False), default=LAYERS[0], show_default=True
)
@click.option("--repo", "repos", multiple=True, help="A repository that it is for, as host/path.")
@click.option(
    "--repair", is_flag=True, help="Mend or leave out what would make Cursor drop the file."
)
@click.option(
    "--into",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Write the skills into this set's file, in place of any of their names.",
)
def import_(
    source: Path,
    name: str | None,
    layer: str,
    repos: tuple[str, ...],
    repair: bool,
    into: Path | None,
) -> None:
    """Print a set made from a hooks.json and the scripts beside it, or from a skill's folder.

    A folder is a skill if it holds a SKILL.md. Otherwise each such folder in it is one.
    """
    from agentclient.files import write_atomic
    from policyhub import authoring

    folder = source if source.is_dir() else source.parent if source.name == "SKILL.md" else None
    if (name is None) == (into is None) or (into and not folder):
        raise click.UsageError("Give --name for a new set or, with a skill's folder, --into.")
    if folder and (repos or repair):
        raise click.UsageError("--repo and --repair are for a hooks.json.")
    if folder:
        text, notes = _with_skills(folder, name or "", layer, into)
    else:
        text, notes = _from_hooks(source, name or "", layer, repos, repair)
    if into:
        write_atomic(str(into.resolve()), text.encode(), mode=into.stat().st_mode & 0o777)
    else:
        click.echo(text.encode(), nl=False)  # UTF-8, whatever the terminal's encoding
    for note in notes:
        click.echo(f"note: {note}", err=True)
    _print_problems(authoring.check(text), name or str(into), err=True)


def _from_hooks(
    hooks_json: Path, name: str, layer: str, repos: tuple[str, ...], repair: bool
) -> tuple[str, list[str]]:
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
    return made.text, made.notes


def _with_skills(folder: Path, name: str, layer: str, into: Path | None) -> tuple[str, list[str]]:
    """The text of the set `into`, or of a new one, with the folder's skills. And the notes."""
    from policyhub.authoring import editing, read_file, skill_folders, yaml_writer
    from policyhub.authoring.format import SCHEMA, check_name

    imported = skill_folders.from_disk(folder)
    notes = [note for skill in imported for note in skill.notes]
    if into:
        text = read_file(into)
        notes.append(f"{into} now has {', '.join(skill.name for skill in imported)}.")
    else:
        check_name(name)
        text = yaml_writer.document({"schema": SCHEMA, "name": name, "layer": layer})
    return editing.edit(text, lambda data: skill_folders.add(data, imported)), notes


@command.command()
def schema() -> None:
    """Print the format's JSON Schema, for editors."""
    from policyhub.authoring.format import json_schema

    click.echo(json.dumps(json_schema(), indent=2))


def _reports(paths: Iterable[str], extra_events: tuple[str, ...]) -> dict[str, "CheckReport"]:
    """Each file's report, by the path to show for it."""
    from policyhub import authoring
    from policyhub.authoring.document import MAX_BYTES

    reports: dict[str, CheckReport] = {}
    defined: dict[str, str] = {}
    for path in paths:
        with click.open_file(path, "rb") as file:
            shown, source = click.format_filename(file.name), file.read(MAX_BYTES + 1)
        report = reports[shown] = authoring.check(source, extra_events=extra_events)
        if report.name and (first := defined.setdefault(report.name, shown)) != shown:
            message = f"{first} also defines {report.name}, so they cannot be published together."
            twice = authoring.Problem("warning", "duplicate-id", 1, "name", message, "Rename one.")
            report.problems.insert(0, twice)
    return reports


def _print_grades(report: "CheckReport") -> None:
    """Print the grade of each rule, and of each part of the agent setup, in each agent.

    Rules that are graded alike share their reasons, since a pack has dozens of them.
    """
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


def _print_problems(report: "CheckReport", name: str, *, err: bool = False) -> None:
    colours = {"error": "red", "warning": "yellow", "note": "cyan"}
    for problem in report.messages:
        label = click.style(problem.severity, fg=colours[problem.severity])
        field = f"{problem.field}: " if problem.field else ""
        click.echo(f"{name}:{problem.line}: {label}: {field}{problem.message}", err=err)
        click.echo(f"    fix: {problem.fix}", err=err)


def _summary(report: "CheckReport") -> str:
    counts = {"error": len(report.errors), "warning": len(report.warnings)}
    found = ", ".join(f"{n} {word}{'s' * (n != 1)}" for word, n in counts.items() if n)
    return found if report.errors else f"ok, {found}" if found else "ok"
