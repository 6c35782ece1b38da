from typing import Any

import click

from policyhub.cli import asking


@click.command("hunt")
@asking.options
def command(**given: Any) -> None:
    """Ask which devices' agents did what a policy file's rules match, how often and when.

    Laptops answer with counts, from their own history. It needs the admin role, and the setting
    `questions` at `hunts`. Exits 3 while it awaits approval or a signature.
    """
    asking.run("hunt", **given)
