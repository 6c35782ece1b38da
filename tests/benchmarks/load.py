"""Measurements that both kinds of server get."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import msgspec

from tests.benchmarks.figures import say, seconds
from tests.support import simulator
from tests.support.processes import run
from tests.support.programs import CHECKOUT, need

PERIOD = 60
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


def check_in_rate(url, devices, folder):
    """Requests a second, from wrk."""
    start = 10**6 * int(time.time())
    with (folder / "devices").open("w") as file:
        for device in devices:
            body = msgspec.json.encode(
                {"versions": device.versions, "report": device.report}
            ).decode()
            print(device.credential, body[:-1] + ',"counter":', file=file)
            device.counter = start + 10**6
    (folder / "load.lua").write_text(_SCRIPT % (str(folder / "devices"), start))
    said = run([need("wrk", "wrk"), "-t1", "-c16", "-d10s", "-s", folder / "load.lua", url]).stdout
    assert "Non-2xx" not in said, said
    return float(re.search(r"Requests/sec:\s+([\d.]+)", said)[1])


def publish(hub, devices):
    def edition(number):
        hub.publish(STARTER.replace("#security-help", f"#help-{number}"))

    taken = simulator.spread_of_a_publish(devices, PERIOD, lambda: edition(1))
    most = taken[len(taken) * 99 // 100]
    say(
        f"a publish reaches 99% of {len(devices):,} online devices",
        f"{most:.0f} s",
        most <= 2 * PERIOD,
    )
    edition(2)
    with ThreadPoolExecutor(8) as pool:
        flat_out = seconds(lambda: list(pool.map(simulator.Device.sync, devices)))
    say("devices that can take a new release", f"{len(devices) / flat_out:,.0f} a second")


def intake_rate(devices):
    """Events a second, in batches of 1,000 on one connection."""
    batches = [(device, device.batch(1000)) for device in devices[:30]]
    return (
        1000 * len(batches) / seconds(lambda: [one.call("events", batch) for one, batch in batches])
    )
