"""gunicorn, PostgreSQL, Redis and Celery on this machine, with 100,000 devices."""

import subprocess
import sys
import time
from statistics import median

import requests

from tests.benchmarks import load
from tests.benchmarks.client import megabytes
from tests.benchmarks.figures import say, seconds
from tests.benchmarks.load import in_database
from tests.support.processes import free_port, run, stop
from tests.support.programs import CHECKOUT
from tests.support.stack import Stack
from tests.support.stores import Postgres

ONLINE, DEVICES = 20_000, 100_000
PAGES = (
    *("/", "/devices/", "/devices/?state=proven"),
    *("/findings/", "/findings/events/", "/sets/starter/", "/tools/"),
)


def pages(stack, devices):
    grown = in_database(stack, "grow", devices)
    say(
        f"{devices:,} devices, {grown['events']:,} events, {grown['tools']:,} tools",
        f"a census takes {grown['census']:.1f} s",
    )
    times = [
        1000 * median(seconds(lambda p=page: stack.page(p)) for _ in range(21)) for page in PAGES
    ]
    return list(zip(times, in_database(stack, "queries", *PAGES), strict=True))


def empty_view_rate(devices, folder):
    bind = f"127.0.0.1:{free_port()}"
    server = subprocess.Popen(
        [sys.executable, "-m", "tests.benchmarks.empty_view", bind], cwd=CHECKOUT
    )
    try:
        time.sleep(3)
        return load.check_in_rate(f"http://{bind}", devices, folder)
    finally:
        stop(server)


def against(what, ours, baseline, target=None):
    figure = f"{ours:,.0f} a second, {ours / baseline:.2f} of {baseline:,.0f}"
    say(what, figure, target and ours >= target * baseline)


def check_ins(stack, devices, folder):
    """Each rate is measured in turns with the empty view's, since the machine's speed drifts."""

    def in_turns(measure, times):
        runs = [(measure(), empty_view_rate(devices, folder)) for _ in range(times)]
        return map(median, zip(*runs, strict=True))

    unchanged = in_turns(lambda: load.check_in_rate(stack.url, devices, folder), 5)
    against("unchanged check-ins, against an empty DRF view", *unchanged, 0.6)
    load.others_change(stack, devices)
    adoptions = in_turns(lambda: load.adoption_rate(stack, devices), 3)
    against("taking a new release, against the same", *adoptions, 0.12)
    changed = in_turns(lambda: load.changed_report_rate(devices[:2_000]), 1)
    against("changed reports, against the same", *changed)
    load.spread(stack, devices)
    older = in_turns(lambda: load.older_clients_rate(stack, devices[: len(devices) // 4]), 1)
    against("and with clients before 0.6", *older)


def export(stack):
    def memory():
        workers = run(["pgrep", "-P", stack.running["web"].pid]).stdout.split()
        return sum(map(megabytes, workers))

    before, started = memory(), time.monotonic()
    address = f"{stack.url}/api/v1/reports/events/?days=6"
    with requests.get(
        address, headers={"Authorization": f"Bearer {stack.token}"}, stream=True
    ) as answer:
        rows = sum(chunk.count(b"\n") for chunk in answer.iter_content(1 << 20))
    rate = rows / (time.monotonic() - started)
    say(
        f"an export of {rows:,} events",
        f"{rate:,.0f} a second, {memory() - before:+.0f} MB of memory",
    )


def inventory(stack, folder):
    taken = []
    for count in (20_000, 200_000):
        rows = (f"host-{n},INV{count}X{n},2026-01-01\n" for n in range(count))
        (folder / "list.csv").write_text(
            "Computer Name,Serial Number,Last Check-in\n" + "".join(rows)
        )
        taken.append(seconds(lambda: stack.cli("inventory", "import", folder / "list.csv")))
    say(
        "inventory of 20,000, then 200,000 rows",
        f"{taken[0]:.1f} s, {taken[1]:.1f} s",
        taken[1] <= 10 * taken[0],
    )


def main(folder):
    postgres = Postgres(fsync="on", shared_buffers="2GB", max_wal_size="4GB")
    with Stack(folder, postgres=postgres) as stack:
        devices = load.fleet(stack, ONLINE)
        small, large = pages(stack, ONLINE + 10_000), pages(stack, DEVICES)
        for page, (before, few), (after, many) in zip(PAGES, small, large, strict=True):
            figure = f"{before:.0f} ms, then {after:.0f} ms; {few} queries, then {many}"
            say(page, figure, after <= min(2 * before, 300) and few == many)
        check_ins(stack, devices, folder)
        rates = load.intake_rate(devices), in_database(stack, "bulk_create_rate")
        against("event intake, against bulk_create", *rates, 0.4)
        export(stack)
        inventory(stack, folder)
        size = postgres.sql("SELECT pg_database_size(current_database())")[0][0]
        say("the database", f"{size / 1e9:.1f} GB")
