from typing import Any

import click

from policyhub.cli import asking


@click.group("policy")
def command() -> None:
    pass


@command.command()
@asking.options
def backtest(**given: Any) -> None:
    """Ask the fleet how often a policy file's rules would have matched. Nothing is enforced.

    Laptops answer with counts, of which the server keeps the sums. If the file's selectors leave
    fewer than ten devices, it is a hunt. Exits 3 while it awaits approval or a signature.
    """
    asking.run("backtest", **given)
