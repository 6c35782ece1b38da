import click

from policyhub.cli.local import database


@click.command("reset-password")
@click.argument("username")
def command(username: str) -> None:
    """Print a new password for someone who is locked out, and remove their second factor.

    Run this on the server's machine.
    """
    with database():
        from policyhub.accounts import people
        from policyhub.accounts.audit import Actor

        click.echo(people.reset_sign_in(Actor.system("command line"), people.by_username(username)))
