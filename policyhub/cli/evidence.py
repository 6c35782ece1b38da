from typing import IO

import click

from policyhub.cli.api import Api
from policyhub.errors import Refused


@click.group("evidence")
def command() -> None:
    """Signed records of a period, for auditors."""


@command.command()
@click.argument("file", type=click.File("wb", lazy=True))
@click.option("--since", required=True, help="The first day, as YYYY-MM-DD.")
@click.option("--until", required=True, help="The last day.")
def export(file: IO[bytes], since: str, until: str) -> None:
    """Write the evidence to FILE, a zip. The audit trail notes the export."""
    Api.from_environment().download("evidence/", file, since=since, until=until)


@command.command()
@click.argument("file", type=click.File("rb"))
@click.option("--root-sha256", help="The server's root digest, as in the clients' configuration.")
def verify(file: IO[bytes], root_sha256: str | None) -> None:
    """Check that FILE is as a server signed it. Needs no server."""
    from policyhub.exports.evidence import signed_zip

    manifest, root = signed_zip.verify(file)
    if root_sha256 is not None and root_sha256.strip().lower() != root:
        raise Refused(f"Another server signed this evidence: its root is {root}.")
    click.echo(f"All {len(manifest['files'])} files are as signed, under the root {root}.")
    if root_sha256 is None:
        click.echo("Anyone can make a root. Give --root-sha256 to check whose this is.")
    else:
        click.echo(
            f"They cover {manifest['since']} to {manifest['until']}, on {manifest['server']}."
        )
