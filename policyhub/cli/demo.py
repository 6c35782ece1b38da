import os
import signal
import tempfile
import threading
from concurrent.futures import Future
from pathlib import Path

import click

from policyhub.cli.local import database
from policyhub.demo import walkthrough


@click.command("demo")
@click.option("--once", is_flag=True, help="Exit after the walk-through.")
def command(once: bool) -> None:
    """Try it all: a server, a policy and a real client, in a scratch folder.

    It needs no root, and leaves this computer's own settings and any real server alone.
    """
    folder = Path(tempfile.mkdtemp(prefix="policyhub-demo-")).resolve()
    for name in [name for name in os.environ if name.startswith("POLICYHUB_")]:
        del os.environ[name]
    os.environ["POLICYHUB_HOME"] = str(folder / "server")
    with database():
        from policyhub.accounts import people
        from policyhub.operations import embedded, setup

        click.echo(f"Setting up a server in {folder}")
        listener = embedded.listen("127.0.0.1", 0)
        setup.set_up()
        ended: Future[None] = Future()
        arguments = (folder, people.first_password(), once, ended)
        embedded.serve(listener, threading.Thread(target=_guide, args=arguments, daemon=True).start)
    if ended.done():
        ended.result()


def _guide(folder: Path, password: str, once: bool, ended: "Future[None]") -> None:
    """Runs beside the server, which holds the main thread."""
    from policyhub.demo import simulation
    from policyhub.ui.links import public_url

    try:
        laptop = walkthrough.run(folder, public_url())
        simulation.load()
        walkthrough.heading("Open the console. Its other devices are simulated, and say so")
        click.echo(f"  Console:  {public_url()}\n  Username: admin\n  Password: {password}")
        if not once:
            click.echo(f"\nChange the policy there, then try it on the laptop:\n\n  {laptop} sync")
            click.echo(f"  {laptop} explain --shell 'git push --force'")
        click.echo(f"\n{'Done' if once else 'Ctrl-C stops'}. To clean up, delete {folder}")
        ended.set_result(None)
    except Exception as error:
        ended.set_exception(error)
    if once or ended.exception():
        signal.raise_signal(signal.SIGTERM)
