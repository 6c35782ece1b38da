import click

from policyhub import home
from policyhub.cli.local import bind_option, database


def _set_up(*, quiet: bool = False) -> None:
    from policyhub.accounts import people
    from policyhub.operations.setup import set_up

    set_up()
    if not quiet and (password := people.first_password()):
        click.echo("The first admin can sign in with this password, which is shown only once.\n")
        click.echo(f"  Username: admin\n  Password: {password}\n")


@click.command()
@bind_option
def serve(bind: tuple[str, int]) -> None:
    """Run the server in one process, with its data in $POLICYHUB_HOME.

    The first start sets everything up, and shows the admin's password.
    """
    busy = f"A server is already running from {home.location()}. Stop it, or set POLICYHUB_HOME."
    with database(), home.lock("serve", busy=busy):
        from django.conf import settings

        from policyhub.operations import embedded
        from policyhub.ui.links import public_url

        listener = embedded.listen(*bind)
        _set_up()
        if not settings.PUBLIC_URL and not bind[0].startswith(("127.", "::1", "localhost")):
            click.echo(
                "Laptops refuse plain HTTP. Put a TLS proxy in front, "
                "and set POLICYHUB_PUBLIC_URL to its address.",
                err=True,
            )
        ready = f"Serving {public_url()} from {home.location()}. Ctrl-C stops."
        embedded.serve(listener, lambda: click.echo(ready))


@click.command()
@click.option("--quiet", is_flag=True, help="Leave the first password for a later run to show.")
def setup(quiet: bool) -> None:
    """Set up or upgrade the database and the keys, without serving.

    Run it before `policyhub run`. It is safe to repeat.
    """
    with database():
        _set_up(quiet=quiet)
    if not quiet:
        click.echo("The database and the keys are ready.")


commands = [serve, setup]
