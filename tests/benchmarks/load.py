"""Measurements that both kinds of server get."""

import json
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from statistics import median

import msgspec

from tests.benchmarks.figures import say, seconds
from tests.support import simulator
from tests.support.processes import run
from tests.support.programs import CHECKOUT, need

PERIOD = 60
EXEMPTIONS = 1_000
STARTER = (CHECKOUT / "policyhub/authoring/templates/starter.yaml").read_text()
# Devices take turns, so that one is never in two requests at once and its counter always rises.
_SCRIPT = """
local devices, turn = {}, 0
for line in io.lines(%r) do devices[#devices + 1] = {line:match("^(%%S+) (.*)$")} end
function request()
  turn = turn + 1
  local credential, body = unpack(devices[turn %% #devices + 1])
  local headers = {Authorization = "Bearer " .. credential, ["Content-Type"] = "application/json"}
  body = body .. string.format("%%.0f}", %d + turn)
  return wrk.format("POST", "/device/v1/check-in", headers, body)
end
"""
_editions = count()


def in_database(hub, function, *arguments):
    code = (
        f"from tests.benchmarks import database; print(json.dumps(database.{function}{arguments}))"
    )
    argv = [sys.executable, "manage.py", "shell", "-v0", "-c", f"import json; {code}"]
    return json.loads(run(argv, env=hub.env, cwd=CHECKOUT).stdout)


def fleet(hub, size):
    """So many devices that speak the protocol, of which a thousand have an exemption."""
    hub.publish(STARTER)
    records = enumerate(in_database(hub, "enrolled", size))
    devices = [simulator.Device(hub.port, "", number, record) for number, record in records]
    in_database(hub, "exempt", [int(device.id) for device in devices[:EXEMPTIONS]])
    wait_until_held_by = new_release(hub)
    sync_rate(devices, lambda: wait_until_held_by(devices))
    sync_rate(devices)
    return devices


def sync_rate(devices, then=lambda: None):
    """Devices a second that sync once each, on 16 connections. `then` counts as their time too."""

    def sync_all():
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda at: [it.sync() for it in devices[at::16]], range(16)))
        then()

    return len(devices) / seconds(sync_all)


def check_in_rate(url, devices, folder):
    """Requests a second, from wrk."""
    start = 10**6 * int(time.time())
    with (folder / "devices").open("w") as file:
        for device in devices:
            message = msgspec.structs.replace(device.message(), counter=0)
            body = msgspec.json.encode(message).decode()
            print(device.credential, body[:-1] + ',"counter":', file=file)
            device.counter = start + 10**6
    (folder / "load.lua").write_text(_SCRIPT % (str(folder / "devices"), start))
    said = run([need("wrk", "wrk"), "-t1", "-c16", "-d10s", "-s", folder / "load.lua", url]).stdout
    assert "Non-2xx" not in said, said
    return float(re.search(r"Requests/sec:\s+([\d.]+)", said)[1])


def others_change(hub, devices):
    """The rate at which devices take an index with one more exemption, for one of them."""
    rounds = []
    for device in devices[-3:]:
        unchanged, before = sync_rate(devices), sum(it.requests for it in devices)
        in_database(hub, "exempt", [int(device.id)])
        rounds.append((sync_rate(devices), unchanged))
        assert sum(it.requests for it in devices) - before == len(devices) + 1
    ours, unchanged = map(median, zip(*rounds, strict=True))
    figure = f"{ours:,.0f} a second, {ours / unchanged:.2f} of {unchanged:,.0f}"
    say("another's exemption, against unchanged check-ins", figure, ours >= unchanged / 2)


def new_release(hub):
    """Publish, and return a function that waits until so many devices are shown to hold it."""
    hub.publish(STARTER.replace("#security-help", f"#help-{next(_editions)}"))

    def wait_until_held_by(devices):
        while hub.api("GET", "sets/starter/holdings/")[0]["held"] < len(devices):
            time.sleep(2)

    return wait_until_held_by


def adoption_rate(hub, devices):
    """Devices a second that take a new release, up to when the last one is recorded."""
    wait_until_held_by = new_release(hub)
    return sync_rate(devices, lambda: wait_until_held_by(devices))


def changed_report_rate(devices):
    """Devices a second that tell of a newer hook call, which takes a check-in in full."""
    for device in devices:
        device.report.agents[0].last_called += 1
    return sync_rate(devices)


def older_clients_rate(hub, devices):
    for device in devices:
        device.takes_targets = False
    return adoption_rate(hub, devices)


def spread(hub, devices):
    taken = simulator.spread_of_a_publish(devices, PERIOD, lambda: new_release(hub))
    most = taken[len(taken) * 99 // 100]
    what = f"a publish reaches 99% of {len(devices):,} online devices"
    say(what, f"{most:.0f} s", most <= 2 * PERIOD)


def intake_rate(devices):
    """Events a second, in batches of 1,000 on one connection."""
    batches = [(device, device.batch(1000)) for device in devices[:30]]
    return (
        1000 * len(batches) / seconds(lambda: [one.call("events", batch) for one, batch in batches])
    )
