"""A device that speaks the protocol through Django's test client, with no files of its own."""

import json
import time
from contextlib import contextmanager
from datetime import timedelta
from itertools import count
from unittest import mock

import msgspec
from django.test import Client
from django.utils import timezone

from agentclient.policy import messages as m
from agentclient.policy import selection
from policyhub.accounts.audit import Actor
from policyhub.devices import enrollment
from policyhub.fleet.models import Device
from policyhub.policies import delivery

_numbers = count(1)


def agent(name="cursor", *, written="written", layer="system", **fields):
    layers = [m.LayerReport(layer=layer, state=written, files=1)]
    return m.AgentReport(
        name=name, layers=layers, **{"found": True, "self_test": "passed"} | fields
    )


def finding(**fields):
    usual = {"rule": "base/no", "verdict": "deny", "enforced": True, "severity": "high"}
    who = {"agent": "cursor", "release": "0" * 64, "user": "ab" * 8, "time": int(time.time())}
    return m.Finding(**usual | who | fields)


def tool(name="tickets", **fields):
    usual = {"kind": "mcp", "agent": "cursor", "identity": "mcp.example.com", "digest": "a" * 64}
    return m.Tool(name=name, **usual | fields)


def versions_in(answer):
    documents = [json.loads(text)["signed"] for text in answer.metadata.values()]
    return {signed["_type"]: signed["version"] for signed in documents}


class Speaker:
    def __init__(self, name=None, *, groups=(), os="linux", serial=None, uuid="", token=None):
        number = next(_numbers)
        self.identity = m.Identity(
            hostname=name or f"speaker-{number}",
            os=os,
            serial=f"SP{number:06}" if serial is None else serial,
            hardware_uuid=uuid,
        )
        self.report = m.Report(identity=self.identity, client_version="1.0")
        self.takes_targets = True
        self.index, self._versions, self._index_digest = None, {}, ""
        self.credential, self.counter, self.seq, self.hash = "", 0, 0, ""
        token = token or enrollment.create_token(Actor.system("test"), group_names=groups)[1]
        request = m.Enrollment(token=token, identity=self.identity, client_version="1.0")
        self._adopt(self.ask("enroll", request, m.Enrolled))

    def _adopt(self, enrolled):
        self.id, self.credential = int(enrolled.device), enrolled.credential
        self.pseudonym_key = enrolled.pseudonym_key

    @property
    def record(self):
        return Device.objects.get(pk=self.id)

    def post(self, route, message, **headers):
        body = message if isinstance(message, bytes) else msgspec.json.encode(message)
        headers["Authorization"] = f"Bearer {self.credential}"
        return Client().post(f"/device/v1/{route}", body, "application/json", headers=headers)

    def get(self, route):
        headers = {"Authorization": f"Bearer {self.credential}"}
        return Client().get(f"/device/v1/{route}", headers=headers)

    def ask(self, route, message, kind):
        response = self.post(route, message)
        assert response.status_code == 200, response.content
        return msgspec.json.decode(response.content, type=kind)

    def message(self, versions=None):
        self.counter += 1
        return m.CheckIn(
            versions=versions or {},
            report=self.report,
            counter=self.counter,
            takes_targets=self.takes_targets,
        )

    def check_in(self, versions=None, **changes):
        self.report = msgspec.structs.replace(self.report, **changes)
        answer = self.ask("check-in", self.message(versions), m.CheckInAnswer)
        if answer.reissued:
            self._adopt(answer.reissued)
        return answer

    def sync(self, **changes):
        """Report holding the releases that it should, with Cursor wired."""
        due = delivery.current().releases(str(self.id), self.identity.os, self.record.groups)
        held = [
            m.HeldRelease(name=n, number=p["number"], digest=p["digest"]) for n, p in due.items()
        ]
        self.check_in(**{"releases": held, "agents": self.report.agents or [agent()]} | changes)
        return self

    def pull(self):
        """Take and report what a check-in gives, as a client does. Returns numbers by set."""
        answer = self.check_in(self._versions)
        self._versions |= versions_in(answer)
        if targets := answer.metadata.get("targets.json"):
            named = json.loads(targets)["signed"]["targets"][selection.INDEX_TARGET]
            self._index_digest = named["hashes"]["sha256"]
            self.index = self.get(f"targets/{self._index_digest}").json()
        due = selection.select(self.index, self.identity.os, answer.groups, answer.channels)
        for pointer in due.values():
            assert self.get(f"targets/{pointer['digest']}").status_code == 200
        held = [
            m.HeldRelease(name=n, number=p["number"], digest=p["digest"]) for n, p in due.items()
        ]
        self.check_in(self._versions, releases=held, index=self._index_digest, agents=[agent()])
        return {name: pointer["number"] for name, pointer in due.items()}

    def has(self, *tools, omitted=0):
        """Report these tools, and send their list if the server asks for it."""
        listed = m.ToolList(tools=sorted(tools), omitted=omitted)
        if self.check_in(features=[m.LISTS_TOOLS], tools_digest=listed.digest).wants_tools:
            response = self.post("tools", listed)
            assert response.status_code == 204, response.content
        return self

    def request_exemption(self, **fields):
        """The server's response to a developer's request, by default for `base/no-rm`."""
        usual = {"reference": "r1", "rule": "base/no-rm", "reason": "A migration", "user": "ab"}
        return self.post("requests", m.ExemptionRequest(**usual | fields))

    def chain(self, *events):
        links = []
        for event in events:
            body = event if isinstance(event, str) else msgspec.json.encode(event).decode()
            self.seq, previous = self.seq + 1, self.hash
            self.hash = m.link_hash("e1", self.seq, previous, body)
            links.append(m.Link(seq=self.seq, body=body, previous=previous, hash=self.hash))
        return links

    def upload(self, links):
        return self.ask("events", m.Batch(name="batch", epoch="e1", links=links), m.Receipt)

    def send(self, *events):
        return self.upload(self.chain(*events))


def ephemeral_token(*groups):
    return enrollment.create_token(Actor.system("test"), group_names=groups, ephemeral=True)[1]


@contextmanager
def later(**span):
    """The server's clock, moved on."""
    real = timezone.now
    with mock.patch.object(timezone, "now", lambda: real() + timedelta(**span)):
        yield
