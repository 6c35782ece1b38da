import click

from policyhub.cli.local import start_django


@click.command("manage", context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
def command(args: tuple[str, ...]) -> None:
    """Run one of Django's management commands."""
    from django.core.management import execute_from_command_line

    start_django()
    execute_from_command_line(["policyhub manage", *args])
