import click

from agentclient import files
from agentclient.cli import summary
from agentclient.machine import Machine
from agentclient.sync import bundles, rounds, state, state_folder

MAX_BUNDLE = 256 * 1024 * 1024


@click.command()
@click.option(
    "--bundle",
    type=click.Path(exists=True, dir_okay=False),
    help="Update from a file that `policyhub bundle export` made, with no network.",
)
@click.pass_obj
def command(machine: Machine, bundle: str | None) -> None:
    """Pull, verify, write, self-test, upload and report, once.

    Exits 1 if any of these failed.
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
    if this.failed:
        raise SystemExit(1)
