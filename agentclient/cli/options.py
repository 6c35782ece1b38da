"""Options that several commands share."""

import click

from agentclient.sync import sources

SETTINGS_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)


def read_settings(path: str | None) -> sources.Source | None:
    if path is None:
        return None
    with click.open_file(path, "rb") as file:
        data = file.read(sources.MAX_BYTES + 1)
    return sources.from_json(data, "standard input" if path == "-" else path)
