import click

from agentclient import files
from agentclient.cli import summary
from agentclient.errors import ClientError
from agentclient.machine import Machine
from agentclient.sync import answering, bundles, rounds, state, state_folder
from agentclient.terminal import printable

MAX_BUNDLE = 256 * 1024 * 1024


@click.command()
@click.option(
    "--bundle",
    type=click.Path(exists=True, dir_okay=False),
    help="Update from a file that `policyhub bundle export` made, with no network.",
)
@click.pass_obj
def command(machine: Machine, bundle: str | None) -> None:
    """Pull, verify, write, self-test, upload and report, once. Then answer any open questions.

    Exits 1 if any of the first failed.
    """
    state.refuse_if_uninstalled(machine)
    state_folder.prepare(machine)
    with state_folder.locked(machine):
        this = rounds.Round(machine)
        if bundle is None:
            this.run()
        else:
            this.run_offline(bundles.parse(files.read(bundle, MAX_BUNDLE) or b"", bundle))
    summary.show_round(this)
    if bundle is None and not this.backs_off:
        try:
            for line in answering.answer_open(machine, thorough=True):
                click.echo(line)
        except (ClientError, OSError) as error:
            click.echo(printable(f"A question is still to be answered: {error}"), err=True)
    if this.failed:
        raise SystemExit(1)
