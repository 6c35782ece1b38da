import json
from typing import IO

import click

from policyhub.cli.api import Api


@click.group("bundle")
def command() -> None:
    """Signed files that update a machine with no network."""


@command.command()
@click.argument("file", type=click.File("w", lazy=True))
@click.option("--group", "groups", multiple=True, help="One of the machine's groups. Give all.")
@click.option("--days", default=30, show_default=True, help="How long a machine accepts the file.")
def export(file: IO[str], groups: tuple[str, ...], days: int) -> None:
    """Write the stable releases to FILE, for `policyhub-agent sync --bundle`."""
    json.dump(Api.from_environment().post("bundles/", {"groups": groups, "days": days}), file)
