import os

import click

from policyhub.cli.local import bind_option, database


@click.group("run")
def command() -> None:
    """Run one process of a production server, on PostgreSQL and Redis."""


@command.command()
@bind_option
@click.option(
    "--processes",
    type=click.IntRange(1),
    default=lambda: min(os.cpu_count() or 1, 8),
    envvar="POLICYHUB_WEB_PROCESSES",
    help="[default: one for each core, up to 8]",
)
@click.option(
    "--threads",
    type=click.IntRange(1),
    default=4,
    envvar="POLICYHUB_WEB_THREADS",
    show_default=True,
    help="In each process. A thread holds one database connection.",
)
def web(bind: tuple[str, int], processes: int, threads: int) -> None:
    """The console and both APIs, on gunicorn."""
    _start()
    from policyhub.operations import production

    production.web(*bind, processes, threads)


@command.command()
@click.option(
    "--processes",
    type=click.IntRange(1),
    default=4,
    envvar="POLICYHUB_WORKER_PROCESSES",
    show_default=True,
)
def worker(processes: int) -> None:
    """The Celery worker, which runs background jobs."""
    _start()
    from policyhub.operations import production

    production.worker(processes)


@command.command()
def beat() -> None:
    """Celery beat, which hands the periodic jobs to the workers."""
    _start()
    from policyhub.operations import production

    production.beat()


def _start() -> None:
    with database():
        from policyhub.operations import production

        production.check()
