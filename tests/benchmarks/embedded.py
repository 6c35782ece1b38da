"""`policyhub serve`, on SQLite, with 2,000 devices."""

from tests.benchmarks import load
from tests.benchmarks.figures import say
from tests.support.hub import Hub


def main(folder):
    with Hub(folder) as hub:
        devices = load.fleet(hub, 2_000)
        rate = load.check_in_rate(hub.url, devices, folder)
        say("unchanged check-ins", f"{rate:,.0f} a second", rate > len(devices) / load.PERIOD)
        say("event intake", f"{load.intake_rate(devices):,.0f} a second")
        load.others_change(hub, devices)
        say("taking a new release", f"{load.adoption_rate(hub, devices):,.0f} a second")
        load.spread(hub, devices)
