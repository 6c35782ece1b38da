"""One server for all these tests. Each has a group of its own, so none sees another's policy."""

import itertools
import json

import pytest

from tests.support.interceptor import Interceptor, rewritten
from tests.support.quick_hub import QuickHub
from tests.support.quick_laptop import QuickLaptop

_numbers = itertools.count(1)


class Team:
    """A group with one policy set, which forbids the programs that it was last given."""

    def __init__(self, hub, url):
        self.hub = hub
        self.name = f"team{next(_numbers)}"
        self.rule = f"{self.name}/forbidden"
        self.token = hub.api("POST", "enrollment-tokens/", {"groups": [self.name]})
        self.config = self.token["config"] | {"server": url}

    def forbid(self, *programs, **more):
        rule = {"id": "forbidden", "shell": {"program": programs}, "message": "Use the pipeline."}
        document = {"schema": 1, "name": self.name, "layer": "enterprise", "groups": [self.name]}
        text = json.dumps(document | {"rules": [rule]} | more)
        return self.hub.api("POST", "publish/", {"files": [{"text": text}]})[0]["digest"]

    def record(self, laptop):
        """The server's view of the device."""
        return self.hub.api("GET", f"devices/{laptop.status()['device']}/")

    def findings(self):
        return self.hub.api("GET", f"events/?rule={self.rule}&limit=1000")["results"]


@pytest.fixture(scope="package")
def client_hub(tmp_path_factory):
    with QuickHub(tmp_path_factory.mktemp("hub")) as hub:
        yield hub


@pytest.fixture
def wire(client_hub):
    with Interceptor(client_hub.port) as interceptor:
        yield interceptor


@pytest.fixture
def downloads(wire):
    """No answer carries targets, as from an older server or when they are large."""
    wire.rules["check-in"] = lambda request: rewritten(request.forward(), targets={})


@pytest.fixture
def new_team(client_hub, wire):
    return lambda: Team(client_hub, wire.url)


@pytest.fixture
def team(new_team):
    team = new_team()
    team.forbid("old")
    return team


@pytest.fixture
def fresh(tmp_path, team):
    """A laptop that is not yet enrolled."""
    return QuickLaptop(tmp_path / team.name)


@pytest.fixture
def laptop(fresh, team):
    fresh.enroll(team.config)
    return fresh
