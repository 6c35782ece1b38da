"""Devices that speak the real protocol on loopback. They skip only the signature checks."""

import http.client
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import msgspec

from agentclient.features import FEATURES
from agentclient.policy import messages as m
from agentclient.policy.selection import select

_lines = threading.local()


class Unanswered(Exception):
    def __init__(self, retry_after=1):
        self.retry_after = retry_after


class Device:
    def __init__(self, port, token, number):
        self.port, self.credential, self.counter, self.versions = port, "", 0, {}
        self.seq, self.hash = 0, ""
        identity = m.Identity(hostname=f"load-{number}", os="linux", serial=f"LOAD{number:07}")
        layers = [m.LayerReport(layer="system", state="written", files=1)]
        called = int(time.time())
        agent = m.AgentReport(
            name="cursor", found=True, layers=layers, self_test="passed", last_called=called
        )
        self.report = m.Report(
            identity=identity, client_version="1.0", features=sorted(FEATURES), agents=[agent]
        )
        enrolled = self.call(
            "enroll", m.Enrollment(token=token, identity=identity, client_version="1.0")
        )
        self.id, self.credential = enrolled["device"], enrolled["credential"]

    def call(self, route, message=None):
        body = (
            message
            if message is None or isinstance(message, bytes)
            else msgspec.json.encode(message)
        )
        lines = vars(_lines)
        line = lines.get(self.port) or http.client.HTTPConnection(
            "127.0.0.1", self.port, timeout=60
        )
        lines[self.port] = line
        try:
            headers = {
                "Authorization": f"Bearer {self.credential}",
                "Content-Type": "application/json",
            }
            line.request("POST" if body else "GET", f"/device/v1/{route}", body, headers)
            answer = line.getresponse()
            data = answer.read()
        except (OSError, http.client.HTTPException) as error:
            line.close()
            raise Unanswered from error
        if answer.status in (429, 503):
            raise Unanswered(int(answer.headers["Retry-After"]))
        assert answer.status == 200, (route, answer.status, data)
        return json.loads(data)

    def check_in(self):
        self.counter += 1
        return self.call(
            "check-in", m.CheckIn(versions=self.versions, report=self.report, counter=self.counter)
        )

    def sync(self):
        """Check in; if the policy changed, fetch it and report that. Returns the period."""
        answer = self.check_in()
        signed = [json.loads(text)["signed"] for text in answer.get("metadata", {}).values()]
        for targets in (role["targets"] for role in signed if role["_type"] == "targets"):
            digest = targets["index.json"]["hashes"]["sha256"]
            due = select(
                self.call(f"targets/{digest}"),
                "linux",
                answer.get("groups", []),
                answer.get("channels", {}),
            )
            for name, pointer in due.items():
                if pointer["digest"] not in [held.digest for held in self.report.releases]:
                    assert self.call(f"targets/{pointer['digest']}")["name"] == name
            self.report.index = digest
            self.report.releases = [
                m.HeldRelease(name=n, number=p["number"], digest=p["digest"])
                for n, p in due.items()
            ]
        self.versions |= {role["_type"]: role["version"] for role in signed}
        if signed:
            self.check_in()
        return answer["next_check_in"]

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
