"""`policyhub serve`, on SQLite, with 2,000 devices."""

from tests.benchmarks import load
from tests.benchmarks.figures import say
from tests.support import simulator
from tests.support.hub import Hub


def main(folder):
    with Hub(folder) as hub:
        hub.publish(load.STARTER)
        devices = simulator.enroll(hub, 2_000)
        rate = load.check_in_rate(hub.url, devices, folder)
        say("unchanged check-ins", f"{rate:,.0f} a second", rate > len(devices) / load.PERIOD)
        say("event intake", f"{load.intake_rate(devices):,.0f} a second")
        load.publish(hub, devices)
