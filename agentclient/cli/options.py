"""Options that several commands share."""

import os
from collections.abc import Sequence

import click

from agentclient.engine import store
from agentclient.engine.compiled import Compiled
from agentclient.engine.disk import DiskPlace
from agentclient.engine.homes import home_of
from agentclient.errors import ClientError
from agentclient.ledger import history
from agentclient.ledger.entries import Entry
from agentclient.machine import Machine
from agentclient.sync import config_sources
from agentclient.terminal import printable

SETTINGS_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)


def read_settings(path: str | None) -> config_sources.ConfigSource | None:
    if path is None:
        return None
    with click.open_file(path, "rb") as file:
        data = file.read(config_sources.MAX_BYTES + 1)
    return config_sources.from_json(data, "standard input" if path == "-" else path)


workspaces = click.option(
    "--workspace",
    "workspaces",
    multiple=True,
    help="A workspace root. By default, the repository or folder that you are in.",
)


def policy_in_force(machine: Machine) -> Compiled:
    policy = store.load(machine)
    if policy is None:
        raise ClientError("This device holds no policy. `policyhub-agent status` says why.")
    return policy


def denial(machine: Machine, reference: str) -> Entry:
    found = history.denial(machine, reference)
    if found is None:
        raise ClientError(
            f"No denial has the reference {printable(reference)} in your log. "
            "`policyhub-agent log --findings` lists them."
        )
    return found


def place_here(machine: Machine, roots: Sequence[str], cwd: str = "") -> DiskPlace:
    """The caller's home and folder, as a hook that they set off would see them."""
    if machine.native:
        roots, cwd = [*map(os.path.abspath, roots)], cwd and os.path.abspath(cwd)
    cwd = cwd or (roots[0] if roots else machine.command_path(os.getcwd()))
    home = home_of(machine, cwd, os.environ.get("HOME", ""))
    return DiskPlace(machine, home, cwd, roots)
