"""Checking each step of the way to the server: settings, proxy, DNS, TLS, clock and token."""

import time
from collections.abc import Iterator
from contextlib import closing

from agentclient.machine import Machine
from agentclient.sync import clock, config_sources, device, state
from agentclient.sync.config import Config
from agentclient.sync.doctor.checks import Check
from agentclient.sync.failures import Failure, Rejected
from agentclient.sync.transport import Server

_TIMEOUT = 10
# The step at which each failure happens. Any other is the server's.
_STEPS = {
    "no-settings": "settings",
    "bad-settings": "settings",
    "wrong-root": "settings",
    "proxy": "proxy",
    "not-the-server": "proxy",
    "dns": "dns",
    "certificate": "certificate",
    "tls": "certificate",
    "clock": "clock",
    "token-rejected": "token",
    "unknown-credential": "token",
    "revoked": "token",
    "retired": "token",
}


def run_checks(
    machine: Machine, device_state: state.State, given: config_sources.ConfigSource | None
) -> Iterator[Check]:
    try:
        config = config_sources.load(machine, given)
        server = Server(machine, config, timeout=_TIMEOUT)
    except Failure as failure:
        if failure.code == "no-settings" and device_state.server:
            yield from _from_last_round(device_state)
        else:
            yield _failed(failure.code, str(failure))
        return
    yield Check("settings", "ok", f"The server is {config.server}.")
    with closing(server):
        yield from _check_server(machine, device_state, config, server)


def _from_last_round(device_state: state.State) -> Iterator[Check]:
    detail = "The settings are not readable here, so this is what the last sync found."
    yield Check("network", "skipped", f"{detail} To test it now, run as root or add --config.")
    for stage in ("settings", "server", "upload"):
        for problem in device_state.problems.get(stage, []):
            yield _failed(problem.code, problem.detail)


def _check_server(
    machine: Machine, device_state: state.State, config: Config, server: Server
) -> Iterator[Check]:
    try:
        record = device.load(machine)
    except PermissionError:
        record = None
    server.credential = record.enrolled.credential if record else ""
    try:
        # No target has this digest, so the server refuses, and its refusal judges the credential.
        server.get("/device/v1/targets/" + "0" * 64, 0)
        raise server.not_the_server(200)
    except Rejected as error:
        refusal = error
    except Failure as failure:
        for route in (*server.failed_routes, server.route):
            if str(route) not in str(failure):
                yield Check("proxy", "skipped", f"Tried to connect {route}.")
        yield _failed(failure.code, str(failure))
        return
    for route, why in server.failed_routes.items():
        said = str(why) if why.code == "proxy" else f"Cannot connect {route}. {why}"
        yield Check("proxy", "warning", said)
    yield Check("proxy", "ok", f"Connected {server.route}.")
    if not server.route.proxy:
        yield Check("dns", "ok", "The server's name resolves.")
    if config.server.startswith("https"):
        yield Check("certificate", "ok", "The server's certificate is trusted.")
    yield Check("server", "ok", "It answers.")
    yield _clock(server)
    yield _token(device_state, record, refusal)


def _clock(server: Server) -> Check:
    if server.time is None:
        return Check("clock", "skipped", "The server did not say what time it is.")
    if problems := clock.problems(time.time() - server.time):
        return _failed("clock", problems[0].detail)
    return Check("clock", "ok", "It agrees with the server's.")


def _token(
    device_state: state.State, record: device.DeviceRecord | None, refusal: Rejected
) -> Check:
    if record and refusal.status != 401:
        return Check("token", "ok", "The server accepts this device's credential.")
    for problem in device_state.problems.get("server", []):
        if _STEPS.get(problem.code) == "token":
            return _failed(problem.code, problem.detail)
    if record:
        return Check("token", "failed", str(refusal))
    if device_state.device:
        return Check("token", "skipped", "Only root can test the device's credential.")
    return Check("token", "warning", "It has not been used yet. Run `policyhub-agent enroll`.")


def _failed(code: str, detail: str) -> Check:
    return Check(_STEPS.get(code, "server"), "failed", detail)
