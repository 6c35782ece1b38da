"""Devices that speak the real protocol on loopback. They skip only the signature checks.

They share the server's cores, so what every laptop works out alike is worked out once.
"""

import base64
import hashlib
import random
import socket
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import msgspec
from msgspec.structs import replace

from agentclient.agents import registry
from agentclient.features import FEATURES
from agentclient.policy import messages as m
from agentclient.policy.selection import exemptions_in, select

_lines = threading.local()
_parsed = lru_cache(32)(msgspec.json.decode)


class Unanswered(Exception):
    def __init__(self, retry_after=1):
        self.retry_after = retry_after


def _exchange(port, request):
    """The status, headers and body. http.client would cost a third as much as the server does."""
    lines = vars(_lines)
    try:
        line = lines.pop(port, None) or socket.create_connection(("127.0.0.1", port), 60)
        line.sendall(request)
        data, size = b"", None
        while size is None or len(data) < size:
            if not (chunk := line.recv(1 << 17)):
                raise Unanswered
            data += chunk
            if size is None and b"\r\n\r\n" in data:
                head, _, data = data.partition(b"\r\n\r\n")
                status, *rest = head.decode().lower().split("\r\n")
                headers = dict(it.split(": ", 1) for it in rest)
                size = int(headers["content-length"])
    except OSError as error:
        raise Unanswered from error
    if headers.get("connection") != "close":
        lines[port] = line
    return int(status.split()[1]), headers, data


@lru_cache(32)
def _unpacked(digest, packed):
    data = zlib.decompress(base64.b64decode(packed))
    assert hashlib.sha256(data).hexdigest() == digest
    return data


@lru_cache(8)
def _exempt_devices(index):
    by_device = {}
    for exemption in exemptions_in(_parsed(index)):
        by_device.setdefault(exemption.get("device"), []).append(exemption)
    return by_device


class Device:
    """Without `takes_targets` it does as clients before 0.6 do. `requests` counts its calls."""

    def __init__(self, port, token, number, enrolled=None):
        self.port, self.credential, self.counter, self.versions = port, "", 0, {}
        self.seq, self.hash, self.requests = 0, "", 0
        self.takes_targets, self._exemptions = True, None
        identity = m.Identity(hostname=f"load-{number}", os="linux", serial=f"LOAD{number:07}")
        layers = [m.LayerReport(layer="system", state="written", files=1)]
        wired = [m.AgentReport(name=it, layers=layers, self_test="passed") for it in registry.NAMES]
        wired[0] = replace(wired[0], found=True, last_called=int(time.time()))
        self.report = m.Report(
            identity=identity, client_version="1.0", features=sorted(FEATURES), agents=wired
        )
        enrolled = enrolled or self.call(
            "enroll", m.Enrollment(token=token, identity=identity, client_version="1.0")
        )
        self.id, self.credential = enrolled["device"], enrolled["credential"]

    def call(self, route, message=None):
        return msgspec.json.decode(self._send(route, message))

    def _send(self, route, message=None):
        body = msgspec.json.encode(message) if isinstance(message, m.Message) else message or b""
        head = (
            f"{'POST' if body else 'GET'} /device/v1/{route} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Authorization: Bearer {self.credential}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\n\r\n"
        )
        self.requests += 1
        status, headers, data = _exchange(self.port, head.encode() + body)
        if status in (429, 503):
            raise Unanswered(int(headers["retry-after"]))
        assert status == 200, (route, status, data)
        return data

    def message(self):
        self.counter += 1
        own = {"versions": self.versions, "report": self.report, "counter": self.counter}
        return m.CheckIn(**own, takes_targets=self.takes_targets)

    def check_in(self):
        return self.call("check-in", self.message())

    def sync(self):
        """Check in; take any new policy, and report it as a client would. Returns the period."""
        answer, before = self.check_in(), (self.report.releases, self._exemptions)
        signed = [_parsed(text)["signed"] for text in answer.get("metadata", {}).values()]
        for targets in (role["targets"] for role in signed if role["_type"] == "targets"):
            digest = targets["index.json"]["hashes"]["sha256"]
            if digest != self.report.index:
                self._take_index(digest, answer)
        self.versions |= {role["_type"]: role["version"] for role in signed}
        is_changed = before != (self.report.releases, self._exemptions)
        if is_changed or (signed and not self.takes_targets):
            self.check_in()
        return answer["next_check_in"]

    def _take_index(self, digest, answer):
        index, groups = self._target(digest, answer), answer.get("groups", [])
        due = select(_parsed(index), "linux", groups, answer.get("channels", {}))
        for name, pointer in due.items():
            if pointer["digest"] not in [held.digest for held in self.report.releases]:
                assert _parsed(self._target(pointer["digest"], answer))["name"] == name
        self._exemptions, self.report.index = _exempt_devices(index).get(self.id), digest
        self.report.releases = [
            m.HeldRelease(name=n, number=p["number"], digest=p["digest"]) for n, p in due.items()
        ]

    def _target(self, digest, answer):
        packed = answer.get("targets", {}).get(digest)
        return _unpacked(digest, packed) if packed else self._send(f"targets/{digest}")

    def batch(self, count):
        """The next findings, each with a reference of its own."""
        links = []
        for _ in range(count):
            self.seq, previous = self.seq + 1, self.hash
            what = {
                "rule": f"base/rule{self.seq % 20}",
                "verdict": "deny",
                "enforced": True,
                "severity": "high",
            }
            who = {
                "agent": "cursor",
                "release": "0" * 64,
                "user": "ab" * 8,
                "reference": f"{self.id}-{self.seq}",
            }
            body = msgspec.json.encode(m.Finding(time=int(time.time()), **what, **who)).decode()
            self.hash = m.link_hash("e1", self.seq, previous, body)
            links.append(m.Link(seq=self.seq, body=body, previous=previous, hash=self.hash))
        return msgspec.json.encode(m.Batch(name=f"to-{self.seq}", epoch="e1", links=links))


def enroll(hub, count):
    token = hub.enrollment()["token"]

    def one(number):
        device = Device(hub.port, token, number)
        device.sync()
        return device

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(one, range(count)))


def spread_of_a_publish(devices, period, publish):
    """Seconds until each device had reported the new release. Each checks in on its own clock."""
    old, chance = devices[0].report.releases, random.Random(1)
    publish()
    started = time.monotonic()

    def follow(pair):
        due, device = pair
        time.sleep(max(started + due - time.monotonic(), 0))
        while time.monotonic() - started < 5 * period:
            try:
                device.sync()
            except Unanswered as refusal:
                time.sleep(refusal.retry_after)
            else:
                assert device.report.releases != old
                break
        return time.monotonic() - started

    dues = sorted(chance.uniform(0, 1.1 * period) for _ in devices)
    with ThreadPoolExecutor(16) as pool:
        return sorted(pool.map(follow, zip(dues, devices, strict=True)))
